//! Reads the text of a model or a witness, however it is packed.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use liblzma::read::XzDecoder;

/// The most bytes that a file may hold, both before and after it is unpacked.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// The text in the file at `path`, or on standard input if that is `-`.
///
/// gzip, xz and UTF-16 are recognised by their first bytes, whatever the file is called.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = if path == Path::new("-") {
        read_all(io::stdin().lock(), MAX_FILE_BYTES)?
    } else {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(too_long(MAX_FILE_BYTES));
        }
        read_all(file, MAX_FILE_BYTES)?
    };
    unpack(bytes, MAX_FILE_BYTES).map(decode_utf16)
}

fn read_all(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_long(limit));
    }
    Ok(bytes)
}

fn too_long(limit: u64) -> io::Error {
    let cause = format!("the text is longer than the limit of {} MB", limit >> 20);
    io::Error::new(ErrorKind::FileTooLarge, cause)
}

fn unpack(bytes: Vec<u8>, limit: u64) -> io::Result<Vec<u8>> {
    let unsupported = || Err(io::Error::other("only gzip and xz are read directly"));
    let (format, text) = match &bytes[..] {
        packed @ [0x1f, 0x8b, ..] => ("gzip", read_all(MultiGzDecoder::new(packed), limit)),
        packed @ [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", read_all(XzDecoder::new_multi_decoder(packed), limit))
        }
        [b'B', b'Z', b'h', ..] => ("bzip2", unsupported()),
        [b'P', b'K', 3, 4, ..] => ("zip", unsupported()),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", unsupported()),
        _ => return Ok(bytes),
    };
    text.map_err(|cause| io::Error::new(cause.kind(), format!("cannot unpack {format}: {cause}")))
}

/// PowerShell's `>` writes UTF-16 with a byte order mark.
fn decode_utf16(bytes: Vec<u8>) -> Vec<u8> {
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return bytes,
    };
    let units: Vec<u16> = bytes[2..].as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes()
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;
    use liblzma::read::XzEncoder;

    use super::*;

    const TEXT: &[u8] = &[b';'; 1000];

    fn packed_forms() -> [Vec<u8>; 2] {
        let gzip = read_all(GzEncoder::new(TEXT, Compression::fast()), MAX_FILE_BYTES);
        [gzip.unwrap(), read_all(XzEncoder::new(TEXT, 1), MAX_FILE_BYTES).unwrap()]
    }

    #[test]
    fn the_limit_counts_unpacked_bytes() {
        for packed in packed_forms() {
            assert_eq!(unpack(packed.clone(), 1000).unwrap(), TEXT);
            assert_eq!(unpack(packed, 999).unwrap_err().kind(), ErrorKind::FileTooLarge);
        }
    }

    #[test]
    fn joined_archives_are_read_to_the_end() {
        for packed in packed_forms() {
            assert_eq!(unpack(packed.repeat(2), 2000).unwrap(), TEXT.repeat(2));
        }
    }

    #[test]
    fn a_cut_archive_is_an_error_and_not_a_shorter_model() {
        for packed in packed_forms() {
            for length in 6..packed.len() {
                assert!(unpack(packed[..length].to_vec(), 1000).is_err(), "{length} bytes");
            }
        }
    }
}

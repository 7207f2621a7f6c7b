//! Reads the text of a model or a witness, however it is packed.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use liblzma::read::XzDecoder;

use crate::Meter;

/// The most bytes that a file may hold, both before and after it is unpacked.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// How much is read at a time.
const CHUNK_BYTES: u64 = 1 << 16;

/// The text in the file at `path`, or on standard input if that is `-`.
///
/// gzip, xz and UTF-16 are recognised by their first bytes, whatever the file is called.
pub fn read_file(path: &Path, meter: &Meter) -> io::Result<Vec<u8>> {
    let bytes = if path == Path::new("-") {
        read_all(io::stdin().lock(), MAX_FILE_BYTES, meter)?
    } else {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(too_long(MAX_FILE_BYTES));
        }
        read_all(file, MAX_FILE_BYTES, meter)?
    };
    decode(unpack(bytes, MAX_FILE_BYTES, meter)?.into(), meter).map(Cow::into_owned)
}

fn read_all(mut source: impl Read, limit: u64, meter: &Meter) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let count = source.by_ref().take(CHUNK_BYTES).read_to_end(&mut bytes)?;
        meter.charge(count).map_err(io::Error::other)?;
        if bytes.len() as u64 > limit {
            return Err(too_long(limit));
        } else if (count as u64) < CHUNK_BYTES {
            // Spare capacity counts towards a cap on address space.
            bytes.shrink_to_fit();
            return Ok(bytes);
        }
    }
}

fn too_long(limit: u64) -> io::Error {
    let cause = format!("the text is longer than the limit of {} MB", limit >> 20);
    io::Error::new(ErrorKind::FileTooLarge, cause)
}

fn unpack(bytes: Vec<u8>, limit: u64, meter: &Meter) -> io::Result<Vec<u8>> {
    let unsupported = || Err(io::Error::other("only gzip and xz are read directly"));
    let (format, text) = match &bytes[..] {
        packed @ [0x1f, 0x8b, ..] => ("gzip", read_all(MultiGzDecoder::new(packed), limit, meter)),
        packed @ [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", read_all(XzDecoder::new_multi_decoder(packed), limit, meter))
        }
        [b'B', b'Z', b'h', ..] => ("bzip2", unsupported()),
        [b'P', b'K', 3, 4, ..] => ("zip", unsupported()),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", unsupported()),
        _ => return Ok(bytes),
    };
    text.map_err(|cause| io::Error::new(cause.kind(), format!("cannot unpack {format}: {cause}")))
}

/// The text as UTF-8, without a byte order mark. Every parser expects that.
///
/// Other bytes stay as they are: binary AIGER is no text, and a comment may be in any encoding.
pub fn decode<'t>(bytes: Cow<'t, [u8]>, meter: &Meter) -> io::Result<Cow<'t, [u8]>> {
    let Some((encoding, mark)) = Encoding::for_bom(&bytes) else { return Ok(bytes) };
    meter.charge(2 * bytes.len()).map_err(io::Error::other)?;
    Ok(Cow::Owned(match &bytes[mark..] {
        rest if encoding == UTF_8 => rest.into(),
        rest => encoding.decode_without_bom_handling(rest).0.into_owned().into(),
    }))
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;
    use liblzma::read::XzEncoder;

    use super::*;

    const TEXT: &[u8] = &[b';'; 1000];

    fn packed_forms() -> [Vec<u8>; 2] {
        let all = |packer: &mut dyn Read| read_all(packer, MAX_FILE_BYTES, &Meter::unlimited());
        let gzip = all(&mut GzEncoder::new(TEXT, Compression::fast()));
        [gzip.unwrap(), all(&mut XzEncoder::new(TEXT, 1)).unwrap()]
    }

    fn unpack(bytes: Vec<u8>, limit: u64) -> io::Result<Vec<u8>> {
        super::unpack(bytes, limit, &Meter::unlimited())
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

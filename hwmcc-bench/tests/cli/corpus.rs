//! Folders, archives and downloads.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use crate::{BUGGY, Bench, CAT, OPEN, SAFE};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

/// The instances under other names, some compressed, and one with a path that leads outside.
fn archive() -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in [
        ("deep/er/renamed.btor", SAFE.into()),
        ("buggy.btor2.gz", gzip(BUGGY.as_bytes())),
        ("../../open.btor2.xz", xz(OPEN.as_bytes())),
    ] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, &content[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn an_archive_is_unpacked_once() {
    for bytes in [archive(), gzip(&archive()), xz(&archive())] {
        let bench = Bench::new();
        bench.write("archive", bytes);
        bench.run_on("archive", CAT, 0).has("unpacking").has("| cat | 2 |");
        bench.run_on("archive", CAT, 0).lacks("unpacking");
        assert!(!bench.path("open.btor2.xz").exists());
    }
}

#[test]
fn a_damaged_archive_leaves_nothing_in_the_cache() {
    let bench = Bench::new();
    let whole = xz(&archive());
    for bytes in [&whole[..whole.len() - 9], b"<html>Not found</html>"] {
        bench.write("archive", bytes);
        bench.run_on("archive", CAT, 2).has("corpus archive: not an intact tar");
    }
    assert!(
        fs::read_dir(bench.path("cache")).unwrap().all(|entry| !entry.unwrap().path().is_dir())
    );
}

#[test]
fn a_download_happens_once() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/corpus.tar.xz", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        for (status, body) in [("404 Not Found", Vec::new()), ("200 OK", xz(&archive()))] {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    let bench = Bench::new();
    bench.run_on(&address, CAT, 2).has("cannot download it").has("404");
    bench.run_on(&address, CAT, 0).has("| cat | 2 |");
    server.join().unwrap();
    bench.run_on(&address, CAT, 0).lacks("downloading");
}

#[test]
fn missing_instances_are_named_and_can_come_from_a_second_folder() {
    let bench = Bench::new();
    fs::remove_file(bench.path("my corpus/safe.btor2")).unwrap();
    bench.run(CAT, 2).has("lacks 1 of 3 instances: x/safe");
    bench.run(&format!("{CAT} --allow-missing"), 0).has("warning").has("[2/2]");
    bench.write("more/renamed.btor.gz", gzip(SAFE.as_bytes()));
    bench.run(&format!("{CAT} --corpus more"), 0).has("[3/3] cat proved");
}

#[test]
fn a_changed_model_is_an_error() {
    let bench = Bench::new();
    bench.write("my corpus/safe.btor2", "changed");
    bench.run(&format!("{CAT} --allow-missing"), 2).has("safe.btor2: wrong checksum");
}

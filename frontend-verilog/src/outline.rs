//! Looks over the sources for what Yosys would leave out without a word.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::tokens::{Token, tokens, words};
use crate::{Error, Settings, Source};

/// Refuses a `bind`, and several modules that could each be the top one.
pub fn check(sources: &[Source], settings: &Settings) -> Result<(), Error> {
    refuse_binds(sources, &settings.include_folders)?;
    match tops(sources)[..] {
        [first, second, ..] if settings.top.is_none() => {
            let [first, second] = [first, second].map(btor2::quote);
            Err(format!("both {first} and {second} could be the top module; name it").into())
        }
        _ => Ok(()),
    }
}

/// The modules whose names are used nowhere else.
fn tops<'t>(sources: &[Source<'t>]) -> Vec<&'t [u8]> {
    let (mut modules, mut used) = (Vec::new(), HashSet::new());
    for source in sources {
        let mut previous: &[u8] = b"";
        for (_, word) in words(source.text) {
            match previous {
                b"module" => modules.push(word),
                b"endmodule" => {}
                _ => drop(used.insert(word)),
            }
            previous = word;
        }
    }
    modules.retain(|module| !used.contains(module));
    modules.sort_unstable();
    modules.dedup();
    modules
}

/// Looks in the files that the sources include too. One that cannot be read is left to Yosys.
fn refuse_binds(sources: &[Source], folders: &[String]) -> Result<(), Error> {
    let (mut pending, mut seen) = (Vec::new(), HashSet::new());
    for Source { file, text } in sources {
        pending.extend(scan(Path::new(file), text, folders)?);
    }
    while let Some(file) = pending.pop() {
        if file.canonicalize().is_ok_and(|identity| seen.insert(identity))
            && let Ok(text) = fs::read(&file)
        {
            pending.extend(scan(&file, &text, folders)?);
        }
    }
    Ok(())
}

/// The files that `text` includes, unless it has a `bind`.
fn scan(file: &Path, text: &[u8], folders: &[String]) -> Result<Vec<PathBuf>, Error> {
    let (mut included, mut previous) = (Vec::new(), None);
    for (line, token) in tokens(text) {
        match (previous.replace(token), token) {
            (_, Token::Word(b"bind")) => {
                let cause = "`bind` is not supported, since Yosys does not carry it out".into();
                return Err(Error { place: Some((file.display().to_string(), line)), cause });
            }
            (Some(Token::Word(b"`include")), Token::Text([b'"', name @ .., b'"'])) => {
                included.extend(find(&String::from_utf8_lossy(name), file, folders));
            }
            _ => {}
        }
    }
    Ok(included)
}

/// As Yosys does: in the working folder, beside the file that includes it, and then in `folders`.
fn find(name: &str, includer: &Path, folders: &[String]) -> Option<PathBuf> {
    let near = [Path::new("")].into_iter().chain(includer.parent());
    let mut paths = near.chain(folders.iter().map(Path::new)).map(|folder| folder.join(name));
    paths.find(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bind_is_found_through_includes_even_if_they_form_a_cycle() {
        let folder = tempfile::tempdir().unwrap();
        let [outer, inner] = ["outer.svh", "inner.svh"].map(|name| folder.path().join(name));
        let include_folders = vec![folder.path().display().to_string()];
        let settings = Settings { include_folders, ..Settings::default() };
        let sources = [Source { file: "top.sv", text: b"`include \"outer.svh\"" }];
        fs::write(outer, "`include \"inner.svh\"").unwrap();

        fs::write(&inner, "`include \"./outer.svh\"\n`include \"absent.svh\"").unwrap();
        check(&sources, &settings).unwrap();

        fs::write(&inner, "\nbind top checker it(.a(a));").unwrap();
        let place = check(&sources, &settings).unwrap_err().place;
        assert_eq!(place, Some((inner.display().to_string(), 2)));
    }
}

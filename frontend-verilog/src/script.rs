//! What Yosys is told.
//!
//! Its commands have no reliable quoting, so the sources and the macros come on its standard input,
//! and any other word of the user's must be one that needs no quotes.

use crate::{Settings, Source};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// In Yosys's complaint, these tell that the design has a liveness property.
pub const LIVENESS_CELLS: &str = "t:$live";

pub struct Job {
    pub arguments: Vec<String>,
    pub input: Vec<u8>,
}

pub fn job(sources: &[Source], settings: &Settings) -> Result<Job, String> {
    let mut reader = String::from("verilog -sv -formal");
    for folder in &settings.include_folders {
        reader += &format!(" -I{}", plain(folder, "the include folder", "/._-+@,=~:")?);
    }
    let arguments = ["-q", "-f", &reader, "-p", &commands(settings)?.join("; "), "-"];
    Ok(Job { arguments: arguments.map(String::from).into(), input: input(sources, settings)? })
}

/// They follow SymbiYosys, but their optimisations choose no value for an `x`.
fn commands(settings: &Settings) -> Result<Vec<String>, String> {
    let mut hierarchy = match &settings.top {
        Some(top) => format!("hierarchy -simcheck -top {}", name(top, "the top module")?),
        None => "hierarchy -simcheck -auto-top".into(),
    };
    for parameter in &settings.parameters {
        let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let value = plain(value, "the value of a parameter", "_'")?;
        hierarchy += &format!(" -chparam {} {value}", name(key, "the parameter")?);
    }
    let (clocks, assumptions) = match settings.multiclock {
        true => ("clk2fflogic", "opt_clean"),
        false => ("async2sync", "chformal -assume -early"),
    };
    let commands = [
        &hierarchy,
        "setattr -unset keep_hierarchy; setattr -mod -unset keep_hierarchy",
        // Each `x` becomes free before `prep` can fold it. Those of memory ports mean "unused".
        "proc -noopt; flatten; opt_expr -keepdc t:$mem*; opt_clean; setundef -anyseq t:$mem* %n",
        "prep -flatten -nordff",
        "delete t:$print",
        "memory_nordff",
        clocks,
        // The clocks are surveyed while the assumptions still have their registers.
        "opt_clean; write_json",
        assumptions,
        &format!("select -assert-none {LIVENESS_CELLS}"),
        "opt_clean",
        "setundef -undriven -anyseq",
        "opt -fast -keepdc",
        "dffunmap",
        "check -assert",
        "write_btor",
        "write_btor -c",
    ];
    Ok(commands.map(String::from).into())
}

fn input(sources: &[Source], settings: &Settings) -> Result<Vec<u8>, String> {
    let mut input = Vec::new();
    for define in &settings.defines {
        let (key, value) = define.split_once('=').unwrap_or((define, "1"));
        if value.contains(char::is_control) || value.ends_with('\\') {
            return Err(format!("the value of the macro `{key}` must be one line"));
        }
        input.extend(format!("`define {} {value}\n", name(key, "the macro")?).bytes());
    }
    for Source { file, text } in sources {
        input.extend(format!("`file_push \"{}\"\n", label(file)).bytes());
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let has_only_returns = !text.contains(&b'\n');
        input.extend(
            text.iter().map(|&it| if has_only_returns && it == b'\r' { b'\n' } else { it }),
        );
        input.extend(b"\n`file_pop\n");
    }
    Ok(input)
}

/// The name by which Yosys knows a file.
pub fn label(file: &str) -> String {
    file.replace(|c: char| c.is_control() || "\"\\|;".contains(c), "_")
}

fn name<'w>(word: &'w str, role: &str) -> Result<&'w str, String> {
    plain(word, role, "_$")
}

/// `word`, if it has only letters, digits and the characters in `others`.
fn plain<'w>(word: &'w str, role: &str, others: &str) -> Result<&'w str, String> {
    match word.chars().find(|&c| !c.is_alphanumeric() && !others.contains(c)) {
        _ if word.is_empty() => Err(format!("{role} is missing")),
        Some(odd) => Err(format!("Yosys cannot take {odd:?} in {role} `{word}`")),
        None => Ok(word),
    }
}

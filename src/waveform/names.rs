//! Which signals a waveform shows, and what it calls them.

use std::collections::{BTreeMap, HashMap};

use btor2::{Model, Signal, Term};

/// A signal in its scopes below the top one, the outermost first.
pub struct Named {
    pub scopes: Vec<String>,
    pub name: String,
    pub term: Term,
}

/// Every signal under a name of its own. One without a symbol is named by kind and position.
pub fn flat(model: &Model) -> Vec<Named> {
    let mut uses = HashMap::<String, usize>::new();
    let mut named = Vec::new();
    for (kind, signals) in kinds(model) {
        for (position, signal) in signals.into_iter().enumerate() {
            let fallback = || format!("{kind}{position}");
            let mut name = signal.name.as_deref().map_or_else(fallback, identifier);
            while let Some(count) = uses.get_mut(&name) {
                *count += 1;
                name = format!("{name}_{count}");
            }
            uses.insert(name.clone(), 1);
            named.push(Named { scopes: Vec::new(), name, term: signal.term });
        }
    }
    named
}

/// The signals that the user has named, with a scope for what comes before each dot.
pub fn nested(model: &Model) -> Vec<Named> {
    let mut by_place = BTreeMap::new();
    for signal in &model.wires {
        let Some(path) = &signal.name else { continue };
        let mut scopes: Vec<String> = path.split('.').map(identifier).collect();
        let name = scopes.pop().unwrap_or_default();
        by_place.insert((scopes, name), signal.term);
    }
    by_place.into_iter().map(|((scopes, name), term)| Named { scopes, name, term }).collect()
}

fn kinds(model: &Model) -> [(&'static str, Vec<&Signal>); 6] {
    [
        ("input", model.inputs.iter().collect()),
        ("state", model.states.iter().map(|state| &state.signal).collect()),
        ("output", model.outputs.iter().collect()),
        ("wire", model.wires.iter().collect()),
        ("constraint", model.constraints.iter().collect()),
        ("b", model.bads.iter().collect()),
    ]
}

/// `symbol` as one word that is no keyword of the format, such as `$end`.
pub fn identifier(symbol: &str) -> String {
    let word = symbol.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    let word = word.replace("$end", "_end");
    if word.starts_with('$') || word.is_empty() { format!("\\{word}") } else { word }
}

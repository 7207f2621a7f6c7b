//! Finds the property that a user names.

use std::fmt;

use crate::{Error, Model, Options};

/// How many properties a message lists.
const LISTED: usize = 8;

/// A property, by its position among the lines of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Property {
    Bad(usize),
    Justice(usize),
}

impl fmt::Display for Property {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bad(position) => write!(out, "b{position}"),
            Self::Justice(position) => write!(out, "j{position}"),
        }
    }
}

/// A property with the symbol on its line.
type Named<'m> = (Property, Option<&'m str>);

impl Model {
    /// The one property that `options` ask about, if they do not ask about all.
    pub(crate) fn chosen_property(&self, options: &Options) -> Result<Option<Property>, Error> {
        let found = options.property.as_deref().map(|wanted| find(&self.properties(), wanted));
        found.transpose().map_err(|cause| Error::Property { file: self.file.clone(), cause })
    }

    fn properties(&self) -> Vec<Named<'_>> {
        let bads = self.btor2.bads.iter().map(|bad| bad.name.as_deref());
        let justice = self.btor2.justice.iter().map(|justice| justice.name.as_deref());
        let bads = (0..).map(Property::Bad).zip(bads);
        bads.chain((0..).map(Property::Justice).zip(justice)).collect()
    }
}

/// A position wins over a symbol that looks like one, so that every property can be named.
fn find(all: &[Named], wanted: &str) -> Result<Property, String> {
    if let Some(&(property, _)) = all.iter().find(|(property, _)| property.to_string() == wanted) {
        return Ok(property);
    }
    let named: Vec<Named> = all.iter().copied().filter(|&(_, name)| name == Some(wanted)).collect();
    // The canonical form of a question on a program has lost its two symbols.
    if let [(goal @ Property::Bad(0), None), (Property::Bad(1), None)] = *all
        && wanted == "goal"
    {
        return Ok(goal);
    }
    match named[..] {
        [(property, _)] => Ok(property),
        [] => Err(format!("no property is called `{wanted}`; the model has {}", list(all))),
        _ => Err(format!("several properties are called `{wanted}`; choose from {}", list(&named))),
    }
}

fn list(properties: &[Named]) -> String {
    let describe = |&(property, name): &Named| match name {
        Some(name) => format!("{property} ({name})"),
        None => property.to_string(),
    };
    let listed = properties.iter().take(LISTED).map(describe).collect::<Vec<_>>().join(", ");
    match properties.len() {
        0 => "none".into(),
        1..=LISTED => listed,
        count => format!("{listed} and {} more", count - LISTED),
    }
}

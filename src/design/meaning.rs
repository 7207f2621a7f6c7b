//! Says in plain words what a verdict means for a design.

use btor2::Property;

use super::part::{Notation, Part};
use super::{Design, Entry};
use crate::presentation::STILL_OPEN;
use crate::{Answer, Verdict};

impl Design {
    /// One line about an answer that this design has given.
    pub fn meaning(&self, answer: &Answer) -> String {
        let entry = answer.property.as_deref().and_then(|label| self.labelled(label));
        let (verb, object) = self.event(entry, answer);
        let meaning = match (answer.verdict, answer.bound) {
            (Verdict::Reachable, _) => format!("an execution {verb} {object}"),
            (Verdict::Unknown, None) => STILL_OPEN.into(),
            (Verdict::Unknown, Some(bound)) => {
                format!("no execution {verb} {object} in steps 0 to {bound}; later steps are open")
            }
            (_, Some(bound)) => format!("no execution {verb} {object} in steps 0 to {bound}"),
            (_, None) => format!("no execution ever {verb} {object}"),
        };
        match (answer.loop_start(), answer.step()) {
            (Some(first), Some(last)) => format!("{meaning}, by repeating steps {first} to {last}"),
            _ if answer.vacuous && answer.verdict != Verdict::Unknown => {
                meaning + ", but only because no execution satisfies the constraints"
            }
            _ => meaning,
        }
    }

    /// By bisection, since a report asks this for each property. The entries are in the order of
    /// their labels: by kind and then by number.
    fn labelled(&self, label: &str) -> Option<&Entry> {
        fn order(label: &str) -> (Option<char>, usize, &str) {
            (label.chars().next(), label.len(), label)
        }
        let found = self.entries.binary_search_by_key(&order(label), |it| order(&it.listed.label));
        Some(&self.entries[found.ok()?])
    }

    /// What an execution would do to the property in question, or to any.
    fn event(&self, entry: Option<&Entry>, answer: &Answer) -> (&'static str, String) {
        let is_justice = |entry: &Entry| matches!(entry.property, Property::Justice(_));
        let (verb, kind) = match self.parts.first() {
            Some(Part::Model(_, Notation::Verilog(hierarchy))) => {
                let is_cover = entry.map_or(self.is_about_covers, |entry| entry.is_cover);
                let (verb, kind, any) = match is_cover {
                    true => ("reaches", "cover", "a cover"),
                    false => ("violates", "assertion", "an assertion"),
                };
                if entry.is_none() {
                    return (verb, format!("{any} of {}", hierarchy.top));
                }
                (verb, kind)
            }
            Some(Part::Model(..)) if entry.is_some_and(is_justice) => {
                if answer.bound.is_some() && answer.verdict != Verdict::Reachable {
                    ("closes a loop that violates", "justice property")
                } else {
                    ("violates", "justice property")
                }
            }
            Some(Part::Model(..)) if entry.is_some() || !self.entries.iter().any(is_justice) => {
                ("reaches", "bad state")
            }
            _ => ("violates", "property"),
        };
        (verb, entry.map_or(format!("a {kind}"), |entry| format!("the {kind} {}", entry.listed)))
    }
}

//! Fragments from a catalogue: correct C, with the small edits that would break it.

use fastrand::Rng;

use super::template::{Fragment, pick};

pub struct Idiom {
    pub globals: &'static str,
    pub body: &'static str,
    /// The kind of a fault, a piece of the body, and what replaces that piece to plant it.
    pub faults: &'static [(&'static str, &'static str, &'static str)],
}

pub fn generate(random: &mut Rng, catalogue: &[Idiom], is_faulty: bool) -> Fragment {
    // An idiom is drawn by one of its faults, so that all faults are equally likely.
    let edits = catalogue.iter().flat_map(|idiom| idiom.faults.iter().map(move |it| (idiom, it)));
    let (idiom, &(kind, correct, wrong)) = pick(random, &Vec::from_iter(edits));
    assert_eq!(idiom.body.matches(correct).count(), 1, "`{correct}` in {}", idiom.body);
    Fragment {
        globals: idiom.globals.into(),
        body: if is_faulty { idiom.body.replace(correct, wrong) } else { idiom.body.into() },
        fault: is_faulty.then(|| kind.into()),
    }
}

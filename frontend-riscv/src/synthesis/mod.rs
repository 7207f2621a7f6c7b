//! Counterexample-guided inductive synthesis, CEGIS (Solar-Lezama et al., "Combinatorial Sketching
//! for Finite Programs", ASPLOS 2006): the solver guesses what is right on some
//! examples, and an ordinary question either proves the guess or gives the next example.
//!
//! Nothing trusts a guess. That there is none, or no better one, rests on the examples: each may
//! rule out only what really fails on it.

mod enumerate;
mod forms;
mod guess;
mod holes;
mod repair;
mod sequence;
mod sketch;

pub use holes::FilledHole;
pub use sequence::SequenceSearch;

/// What a search for constants or for instructions has come to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Synthesis {
    /// The answer in one word.
    pub verdict: SynthesisVerdict,
    /// What that means here, in plain words.
    pub meaning: String,
    /// Why the verdict is [`SynthesisVerdict::Unknown`].
    pub reason: Option<String>,
    /// The constants that were found.
    pub holes: Vec<FilledHole>,
    /// The sequence that was found, in assembly language and without its `ret`.
    pub instructions: Vec<String>,
    /// The names of the instructions that a sequence was sought among.
    pub vocabulary: Vec<String>,
    /// Whether what was found is known to be the nearest, or the shortest.
    pub is_minimal: bool,
    /// What the answer takes for granted, in words.
    pub assumptions: Vec<String>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

/// Whether there is a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SynthesisVerdict {
    /// There is one, and the engine has proved it right.
    Found,
    /// There is none.
    Impossible,
    /// Out of time or memory, or something is not modelled.
    Unknown,
}

impl Synthesis {
    /// No answer, for this `reason`.
    pub fn unknown(reason: impl Into<String>) -> Self {
        let open = Self::new(SynthesisVerdict::Unknown, "the question is still open".into());
        Self { reason: Some(reason.into()), ..open }
    }

    fn new(verdict: SynthesisVerdict, meaning: String) -> Self {
        Self {
            verdict,
            meaning,
            reason: None,
            holes: Vec::new(),
            instructions: Vec::new(),
            vocabulary: Vec::new(),
            is_minimal: false,
            assumptions: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

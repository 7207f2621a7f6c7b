//! Finding constants and instructions.

use riscv::{SequenceSearch, Synthesis};

use crate::{Error, Harness, Inspection, Monitor, Options, Program, Question};

impl Harness {
    /// Finds values for `const volatile` variables with which no check fails, the nearest to those
    /// that they have. `holes` names the variables that may change; if it is empty, all in the
    /// source file of the function that is called may.
    ///
    /// ```no_run
    /// use rotor::{Build, Harness, Inspection, Monitor, Options};
    ///
    /// let harness = Harness::load(&["bound.c".into()], None, &Build::default())?;
    /// let (options, monitor) = (Options::default(), Monitor::default());
    /// for hole in harness.fill_holes(&[], &Inspection::default(), &options, &monitor)?.holes {
    ///     println!("{} = {}", hole.name, hole.value);
    /// }
    /// # Ok::<(), rotor::Error>(())
    /// ```
    pub fn fill_holes(
        &self,
        holes: &[String],
        inspection: &Inspection,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Synthesis, Error> {
        synthesize(options, |options| self.posed(inspection, options, monitor).fill_holes(holes))
    }
}

impl Program {
    /// As [`Harness::fill_holes`], for values with which a question about one function is proved.
    pub fn fill_holes(
        &self,
        holes: &[String],
        question: &Question,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Synthesis, Error> {
        let (posed, event) = (question.posed(self), format!("call of {}", question.event()));
        synthesize(options, |options| posed.fill_holes(holes, &event, options, monitor))
    }

    /// Finds a shortest sequence of instructions, with no branch and no access to memory, that can
    /// take the place of a function.
    pub fn shortest_sequence(
        &self,
        search: &SequenceSearch,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Synthesis, Error> {
        synthesize(options, |options| self.0.shortest_sequence(search, options, monitor))
    }
}

/// A result holds at any depth, so a bound has no say.
fn synthesize(
    options: &Options,
    search: impl FnOnce(&Options) -> Result<Synthesis, riscv::Error>,
) -> Result<Synthesis, Error> {
    match options.validated() {
        Ok(options) => Ok(search(&Options { bound: None, certificate: false, ..options })?),
        Err(reason) => Ok(Synthesis::unknown(reason)),
    }
}

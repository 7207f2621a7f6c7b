//! Which bytes of an input are to blame for a failure, and the least change that mends it.

use std::ops::Range;
use std::time::Duration;

use engine::Verdict;

use super::{Inspection, Outcome};
use crate::Error;
use crate::environment::{FaultSite, RunFilter, Scenario, Variation};
use crate::trace::InputStream;

/// How long one of the many searches may take.
const SEARCH_TIME: Duration = Duration::from_secs(10);

/// Why an input fails.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Bytes with which every run that ends fails this way, whatever the others are. None can be
    /// left out. It is absent if not even the whole input is known to force the failure.
    pub responsible: Option<Vec<InputByte>>,
    /// The fewest bytes, and of those the fewest bits, that have to change for a run to end with
    /// no failure. Each is given with its new value. It is absent if no such input was found.
    pub change: Option<Vec<(InputByte, u8)>>,
    /// Whether every search has ended. If not, the sets are right but may not be the smallest.
    pub is_minimal: bool,
}

/// One byte of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputByte {
    /// Its position in the saved input.
    pub offset: usize,
    /// The input that it is part of, with its position there, such as `stdin[3]`.
    pub name: String,
    /// Its value in the input that fails.
    pub value: u8,
}

struct Explainer<'a> {
    inspection: Inspection<'a>,
    stream: &'a InputStream,
    is_minimal: bool,
}

impl Inspection<'_> {
    /// Explains the failure of an `input`, or without one, of the first input that is found.
    pub fn explain(self, input: Option<&[u8]>) -> Result<(Outcome, Option<Explanation>), Error> {
        if let Some(judge) = &self.program.judge {
            let judged = Inspection { program: judge, ..self }.explain(input)?;
            if !judged.0.verdict.is_safe() {
                return Ok(judged);
            }
        }
        let mut scenario = self.scenario.clone();
        if let Some(input) = input {
            scenario.stdin.get_or_insert(input.len() as u64);
            scenario.variation.bytes = input.iter().map(|&byte| (byte, false)).collect();
        }
        let mut outcome = Inspection { scenario: &scenario, ..self }.check_alone()?;
        let Verdict::Reachable { trace, .. } = &outcome.verdict else { return Ok((outcome, None)) };
        let lifted = &trace.lifted;
        let Some(failure) = &lifted.failure else { return Ok((outcome, None)) };
        if input.is_some_and(|input| input.len() < lifted.stream.used) {
            outcome.warnings.push(
                "the program takes more input than is given; rotor has chosen the rest".into(),
            );
        }
        let mut explainer =
            Explainer { inspection: self, stream: &lifted.stream, is_minimal: true };
        let (responsible, change) = (explainer.responsible(failure.site)?, explainer.change()?);
        let explanation = Explanation { responsible, change, is_minimal: explainer.is_minimal };
        Ok((outcome, Some(explanation)))
    }
}

impl Explainer<'_> {
    /// Frees as many bytes at once as it can, and halves a range that cannot be freed whole.
    fn responsible(&mut self, site: FaultSite) -> Result<Option<Vec<InputByte>>, Error> {
        let mut bytes: Vec<_> = self.stream.bytes.iter().map(|&byte| (byte, false)).collect();
        let mut is_forced = |bytes: &[(u8, bool)]| {
            let variation = Variation { bytes: bytes.into(), ..Variation::default() };
            Ok::<_, Error>(self.seek(RunFilter::Escape(site), variation)?.is_safe())
        };
        if !is_forced(&bytes)? {
            return Ok(None);
        }
        let mut pending: Vec<Range<usize>> = Some(0..bytes.len()).into_iter().collect();
        while let Some(range) = pending.pop() {
            let mut freed = bytes.clone();
            freed[range.clone()].iter_mut().for_each(|(_, may_change)| *may_change = true);
            if is_forced(&freed)? {
                bytes = freed;
            } else if range.len() > 1 {
                let middle = range.start.midpoint(range.end);
                pending.extend([range.start..middle, middle..range.end]);
            }
        }
        Ok(Some(
            (0..bytes.len()).filter(|&offset| !bytes[offset].1).map(|at| self.byte(at)).collect(),
        ))
    }

    fn change(&mut self) -> Result<Option<Vec<(InputByte, u8)>>, Error> {
        let given = &self.stream.bytes;
        let bytes = given.iter().map(|&byte| (byte, true)).collect();
        let mut variation = Variation { bytes, ..Variation::default() };
        let Verdict::Reachable { trace: mut best, .. } =
            self.seek(RunFilter::Success, variation.clone())?
        else {
            return Ok(None);
        };
        for counts_bits in [false, true] {
            let weight = |flips: u8| {
                if counts_bits { flips.count_ones().into() } else { u64::from(flips != 0) }
            };
            let distance =
                |other: &[u8]| given.iter().zip(other).map(|(a, b)| weight(a ^ b)).sum::<u64>();
            let mut least = 0;
            while least < distance(&best) {
                // Small changes are the likely ones, and the cheap ones to rule out.
                let most = (2 * least).min(least.midpoint(distance(&best)));
                if counts_bits {
                    variation.most_bits = Some(most);
                } else {
                    variation.most_bytes = Some(most);
                }
                match self.seek(RunFilter::Success, variation.clone())? {
                    Verdict::Reachable { trace: better, .. } => best = better,
                    _ => least = most + 1,
                }
            }
            // The search for the fewest bits keeps to the fewest bytes.
            if !counts_bits && let Some(most) = &mut variation.most_bytes {
                *most = distance(&best);
            }
        }
        let changed = best.into_iter().zip(given).enumerate().filter(|(_, (new, old))| new != *old);
        Ok(Some(changed.map(|(offset, (new, _))| (self.byte(offset), new)).collect()))
    }

    /// The witness of its verdict is an input.
    fn seek(&mut self, filter: RunFilter, variation: Variation) -> Result<Verdict<Vec<u8>>, Error> {
        let (inspection, stdin) = (self.inspection, Some(self.stream.stdin_length));
        let scenario = Scenario { filter, variation, stdin, ..inspection.scenario.clone() };
        let verdict = inspection.search(scenario, &inspection.side_options(SEARCH_TIME))?.verdict;
        self.is_minimal &= !matches!(verdict, Verdict::Unknown { .. });
        verdict
            .lift(|property, it| Ok(Verdict::Reachable { property, trace: it.lifted.stream.bytes }))
    }

    fn byte(&self, offset: usize) -> InputByte {
        InputByte {
            offset,
            name: self.stream.names[offset].clone(),
            value: self.stream.bytes[offset],
        }
    }
}

//! BMC for every open `bad` line on one unrolling. Each gets its shortest counterexample.

use btor2::{Term, TermMap};

use super::board::Board;
use crate::budget::Work;
use crate::contest::Lane;
use crate::smt::Workload;
use crate::system::System;
use crate::unroll::{Start, Unrolling};
use crate::{Outcome, Verdict};

const BACKEND: &str = "bmc";

pub fn refute(board: &Board, lane: &Lane) -> Work<()> {
    let (mut system, mut images) = (System::whole(&board.model, None), TermMap::default());
    system.substitute(TermMap::default());
    let lines = board.model.bads.iter();
    let conditions: Vec<Term> =
        lines.map(|line| system.terms.substitute(line.term, &mut images)).collect();
    let mut unrolling = Unrolling::new(system, Start::Reset, Workload::FewHard, &lane.context);
    unrolling.constrain(0)?;
    let vacuous = !unrolling.check(&[Term::TRUE])?;

    for step in 0..=lane.options().bound.unwrap_or(usize::MAX) {
        unrolling.constrain(step)?;
        loop {
            let open = board.open_bads();
            if open.is_empty() {
                return Ok(());
            }
            let asked: Vec<Term> = open.iter().map(|&bad| conditions[bad]).collect();
            let hits = unrolling.all_at(&asked, step)?;
            let any = unrolling.terms().any(hits);
            if !unrolling.check(&[any])? {
                unrolling.refute(any)?;
                break;
            }
            board.refute(open, &unrolling.trace(step)?, step, BACKEND)?;
        }
        lane.clear(step + 1);
    }
    let verdict = Verdict::Unreachable { vacuous };
    board.settle_all(&board.open_bads(), &Outcome { verdict, backend: BACKEND, warnings: vec![] });
    Ok(())
}

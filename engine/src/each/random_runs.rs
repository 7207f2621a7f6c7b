//! Random executions, 64 at a time, which refute the easy properties for almost nothing.

use btor2::Trace;
use fastrand::Rng;

use crate::budget::{Budget, Work};
use crate::circuit::{Lanes, Netlist, lanes_of};

/// Long enough to fill a queue or count to a small limit, and short enough to read.
const STEPS: usize = 64;

/// Of 64 executions, the one that is bad at the most steps, up to the last of those.
pub fn most_failing_run(
    netlist: &Netlist,
    random: &mut Rng,
    budget: &Budget,
) -> Work<Option<Trace>> {
    let mut lanes = vec![0; netlist.circuit.size()];
    netlist.reset(&mut lanes, random);
    let start: Vec<Lanes> = netlist.latches.iter().map(|latch| lanes[latch.var.index()]).collect();
    // In each execution an input leans to one value, or a reset would never stay off for long.
    let leanings: Vec<Lanes> = netlist.inputs.iter().map(|_| random.u64(..)).collect();
    let (mut allowed, mut steps) = (Lanes::MAX, Vec::new());
    while allowed != 0 && steps.len() < STEPS {
        budget.spend(netlist.circuit.size())?;
        let inputs: Vec<Lanes> = leanings.iter().map(|leaning| leaning ^ flips(random)).collect();
        netlist.inputs.iter().zip(&inputs).for_each(|(input, &it)| lanes[input.var.index()] = it);
        netlist.circuit.simulate(&mut lanes);
        allowed &= netlist.allowed(&lanes);
        steps.push((inputs, allowed & lanes_of(&lanes, netlist.bad)));
        netlist.advance(&mut lanes);
    }

    let failures = |&lane: &u32| steps.iter().filter(|(_, bad)| bad >> lane & 1 == 1).count();
    let lane = (0..Lanes::BITS).max_by_key(failures).unwrap_or_default();
    let is_set = |lanes: &Lanes| lanes >> lane & 1 == 1;
    let Some(last) = steps.iter().rposition(|(_, bad)| is_set(bad)) else { return Ok(None) };
    let values = |(inputs, _): &(Vec<Lanes>, _)| {
        netlist
            .inputs
            .iter()
            .zip(inputs)
            .map(|(input, it)| (input.name, is_set(it).into()))
            .collect()
    };
    let mut trace = Trace { steps: steps[..=last].iter().map(values).collect() };
    let latches = netlist.latches.iter().zip(&start);
    trace.steps[0].extend(latches.map(|(latch, lanes)| (latch.name, is_set(lanes).into())));
    Ok(Some(trace))
}

/// The lanes in which an input goes against its leaning: the low half every other time, and the
/// high half once in eight times.
fn flips(random: &mut Rng) -> Lanes {
    let seldom = random.u64(..) & random.u64(..);
    random.u64(..) & (seldom | Lanes::from(u32::MAX))
}

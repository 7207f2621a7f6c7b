//! Takes out of a trace what it can do without.

use std::sync::Arc;

use crate::{Model, Term, Trace, Value, replay};

/// Drops the highest cells of each array at step 0, for as long as `trace` ends in this `bad` line.
///
/// An engine that has flattened an array lists every cell. But a memory may have fewer words than
/// its index can name, and Yosys refuses a witness that lists one beyond its end.
pub fn drop_high_cells(model: &Model, bad: usize, trace: &mut Trace) {
    let is_array = |(&variable, value): (&Term, &Value)| match value {
        Value::Array(array) => Some((variable, array.cells.len())),
        Value::Bits(_) => None,
    };
    for (variable, mut kept) in Vec::from_iter(trace.steps[0].iter().filter_map(is_array)) {
        let mut stride = kept;
        while stride > 0 {
            let whole = keep_cells(trace, variable, kept - stride);
            if replay(model, trace).is_ok_and(|reached| reached.contains(&bad)) {
                kept -= stride;
                stride = stride.min(kept);
            } else {
                trace.steps[0].insert(variable, whole);
                stride /= 2;
            }
        }
    }
}

/// Gives the array as it was.
fn keep_cells(trace: &mut Trace, variable: Term, count: usize) -> Value {
    let whole = trace.steps[0][&variable].clone();
    if let Some(Value::Array(array)) = trace.steps[0].get_mut(&variable) {
        let cells = &mut Arc::make_mut(array).cells;
        *cells = std::mem::take(cells).into_iter().take(count).collect();
    }
    whole
}

//! Bit-blasting: what each core operator means as gates.

use btor2::{Op, Sort, Term, TermMap, Terms, Walk};
use runtime::{Budget, Work};

use super::arithmetic::GATE_TICKS;
use super::{Circuit, Lit};

/// Turns core terms into gates, each once.
///
/// Variables, array reads and array equalities become fresh leaves; arrays have no bits.
#[derive(Default)]
pub struct Blaster {
    pub circuit: Circuit,
    /// Whether any array has been met.
    pub has_arrays: bool,
    spans: TermMap<(u32, u32)>,
    bits: Vec<Lit>,
}

impl Blaster {
    /// The bits of `root`, least significant first.
    pub fn blast(&mut self, terms: &Terms, root: Term, budget: &Budget) -> Work<&[Lit]> {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(terms, |term| self.spans.contains(term)) {
            let start = self.bits.len() as u32;
            let gates_before = self.circuit.size();
            self.append_bits(terms, term, budget)?;
            self.spans.insert(term, (start, self.bits.len() as u32));
            let new_bits = self.bits.len() - start as usize;
            budget.spend(1 + new_bits + GATE_TICKS * (self.circuit.size() - gates_before))?;
        }
        Ok(self.bits(root))
    }

    /// The one bit of a condition.
    pub fn condition(&mut self, terms: &Terms, condition: Term, budget: &Budget) -> Work<Lit> {
        Ok(self.blast(terms, condition, budget)?[0])
    }

    /// The bits of `term`: none if it has not been blasted.
    pub fn bits(&self, term: Term) -> &[Lit] {
        self.spans.get(term).map_or(&[], |&(start, end)| &self.bits[start as usize..end as usize])
    }

    fn append_bits(&mut self, terms: &Terms, term: Term, budget: &Budget) -> Work<()> {
        let node = terms[term];
        let Sort::Bits(width) = node.sort else {
            self.has_arrays = true;
            return Ok(());
        };
        let [a, b, c] = node.args.map(|operand| {
            let (start, end) = self.spans.get(operand).copied().unwrap_or_default();
            &self.bits[start as usize..end as usize]
        });
        let circuit = &mut self.circuit;
        let single = |bit| smallvec::smallvec![bit];
        let bits: smallvec::SmallVec<[Lit; 4]> = match node.op {
            Op::Const(id) => terms[id].bits().map(Lit::from).collect(),
            Op::Eq if !a.is_empty() => single(circuit.equal(a, b)),
            Op::Var(_) | Op::Read | Op::Eq => (0..width).map(|_| circuit.leaf()).collect(),
            Op::Not => a.iter().map(|&bit| !bit).collect(),
            Op::And => a.iter().zip(b).map(|(&a, &b)| circuit.and(a, b)).collect(),
            Op::Xor => a.iter().zip(b).map(|(&a, &b)| circuit.xor(a, b)).collect(),
            Op::Ite => b.iter().zip(c).map(|(&b, &c)| circuit.ite(a[0], b, c)).collect(),
            Op::RedXor => {
                single(a.iter().fold(Lit::FALSE, |parity, &bit| circuit.xor(parity, bit)))
            }
            Op::Ult => single(circuit.less(a, b)),
            Op::Add => circuit.sum(a, b, Lit::FALSE).0.into(),
            Op::Sub => circuit.difference(a, b).0.into(),
            Op::Mul => circuit.product(a, b, budget)?.into(),
            Op::Udiv | Op::Urem => {
                let [quotient, remainder] = circuit.division(a, b, budget)?;
                if node.op == Op::Udiv { quotient.into() } else { remainder.into() }
            }
            Op::Srl => circuit.shift_down(a.to_vec(), b, Lit::FALSE).into(),
            Op::Sra => circuit.shift_down(a.to_vec(), b, a[a.len() - 1]).into(),
            Op::Sll => {
                let mirrored = a.iter().rev().copied().collect();
                circuit.shift_down(mirrored, b, Lit::FALSE).into_iter().rev().collect()
            }
            Op::Slice { high, low } => a[low as usize..=high as usize].into(),
            Op::Concat => b.iter().chain(a).copied().collect(),
            Op::Sext(_) => {
                (0..width as usize).map(|position| a[position.min(a.len() - 1)]).collect()
            }
            op => unreachable!("`{}` is no core operator", op.name()),
        };
        self.bits.extend_from_slice(&bits);
        Ok(())
    }
}

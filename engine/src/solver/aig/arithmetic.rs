//! Word operators as gates. Words are slices of literals, least significant first.

use runtime::{Budget, Work};

use super::{Circuit, Lit};

/// The work of making one gate.
pub const GATE_TICKS: usize = 8;

impl Circuit {
    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let agreements: Vec<Lit> = a.iter().zip(b).map(|(&a, &b)| !self.xor(a, b)).collect();
        self.all(&agreements)
    }

    /// Unsigned `a < b`: the highest bit in which they differ decides.
    pub fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(Lit::FALSE, |below, (&a, &b)| self.majority(!a, b, below))
    }

    /// `a + b + carry`, and the carry out.
    pub fn sum(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Vec<Lit>, Lit) {
        let bits = a.iter().zip(b).map(|(&a, &b)| {
            let half = self.xor(a, b);
            let bit = self.xor(half, carry);
            carry = self.majority(a, b, carry);
            bit
        });
        (bits.collect(), carry)
    }

    /// `a - b`, and whether `a >= b`.
    pub fn difference(&mut self, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Lit) {
        let complement: Vec<Lit> = b.iter().map(|&bit| !bit).collect();
        self.sum(a, &complement, Lit::TRUE)
    }

    pub fn product(&mut self, a: &[Lit], b: &[Lit], budget: &Budget) -> Work<Vec<Lit>> {
        // One order for both ways of writing a product, with a row for each bit of the sparser.
        let rows = |word: &[Lit]| word.iter().filter(|&&bit| bit != Lit::FALSE).count();
        let (a, b) = if (rows(a), a) >= (rows(b), b) { (a, b) } else { (b, a) };
        let mut total = vec![Lit::FALSE; a.len()];
        for (shift, &factor) in b.iter().enumerate().filter(|&(_, &bit)| bit != Lit::FALSE) {
            budget.spend(4 * GATE_TICKS * (a.len() - shift))?;
            let row: Vec<Lit> =
                a[..a.len() - shift].iter().map(|&bit| self.and(bit, factor)).collect();
            let (upper, _) = self.sum(&total[shift..], &row, Lit::FALSE);
            total[shift..].copy_from_slice(&upper);
        }
        Ok(total)
    }

    /// Restoring division: the quotient and the remainder. By zero it gives all ones and `a`.
    pub fn division(&mut self, a: &[Lit], b: &[Lit], budget: &Budget) -> Work<[Vec<Lit>; 2]> {
        // `fits_in[n]` says that `b` has no bit set from position `n` upwards.
        let mut fits_in = vec![Lit::TRUE; b.len() + 1];
        for position in (0..b.len()).rev() {
            fits_in[position] = self.and(fits_in[position + 1], !b[position]);
        }
        // A remainder is below a divisor that cannot be zero, so it needs no more bits than that.
        // This keeps division by a small constant, and so rotation, linear in the width.
        let significant = b.iter().rposition(|&bit| bit != Lit::FALSE).map_or(0, |last| last + 1);
        let remainder_bits = if b.contains(&Lit::TRUE) { significant } else { b.len() };
        let mut quotient = vec![Lit::FALSE; a.len()];
        let mut remainder = Vec::new();
        for position in (0..a.len()).rev() {
            remainder.insert(0, a[position]);
            budget.spend(4 * GATE_TICKS * remainder.len())?;
            let (reduced, covers) = self.difference(&remainder, &b[..remainder.len()]);
            quotient[position] = self.and(covers, fits_in[remainder.len()]);
            remainder = self.choice(quotient[position], &reduced, &remainder);
            remainder.truncate(remainder_bits);
        }
        remainder.resize(a.len(), Lit::FALSE);
        Ok([quotient, remainder])
    }

    pub fn choice(&mut self, select: Lit, then: &[Lit], otherwise: &[Lit]) -> Vec<Lit> {
        then.iter().zip(otherwise).map(|(&a, &b)| self.ite(select, a, b)).collect()
    }

    /// A barrel shifter towards the low end, which shifts `fill` in.
    pub fn shift_down(&mut self, mut word: Vec<Lit>, distance: &[Lit], fill: Lit) -> Vec<Lit> {
        let stages = word.len().next_power_of_two().ilog2() as usize;
        for (stage, &select) in distance[..stages].iter().enumerate() {
            for position in 0..word.len() {
                let shifted = word.get(position + (1 << stage)).copied().unwrap_or(fill);
                word[position] = self.ite(select, shifted, word[position]);
            }
        }
        let high_bits_clear: Vec<Lit> = distance[stages..].iter().map(|&bit| !bit).collect();
        let in_range = self.all(&high_bits_clear);
        word.into_iter().map(|bit| self.ite(in_range, bit, fill)).collect()
    }

    fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        // Sorted, so that a constant comes first and `a + b` shares its gates with `b + a`.
        let (a, b) = (a.min(b), a.max(b));
        match (a.as_constant(), c.as_constant()) {
            (Some(true), _) => self.or(b, c),
            (Some(false), _) => self.and(b, c),
            (_, Some(true)) => self.or(a, b),
            (_, Some(false)) => self.and(a, b),
            _ => {
                let differ = self.xor(a, b);
                self.ite(differ, c, a)
            }
        }
    }
}

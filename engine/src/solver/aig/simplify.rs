//! Gate constructors that look one level into their fan-in.
//!
//! The rules for AND are those of Brummayer and Biere's two-level minimisation, which never grow
//! the circuit. Choices that a netlist spells with ANDs are turned back into ITE and XOR gates.

use super::{Circuit, Gate, Lit};

impl Circuit {
    pub fn and(&mut self, mut a: Lit, mut b: Lit) -> Lit {
        loop {
            (a, b) = (a.min(b), a.max(b));
            if a == Lit::FALSE || a == !b {
                return Lit::FALSE;
            } else if a == Lit::TRUE || a == b {
                return b;
            }
            match self.simpler_pair(a, b).or_else(|| self.simpler_pair(b, a)) {
                Some(simpler) => (a, b) = simpler,
                None => break,
            }
        }
        match self.as_choice(a, b) {
            Some([select, then, otherwise]) => self.choose(select, then, otherwise),
            None => self.intern(Gate::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    /// The conjunction of `lits`, as a balanced tree.
    pub fn all(&mut self, lits: &[Lit]) -> Lit {
        match lits {
            [] => Lit::TRUE,
            [only] => *only,
            _ => {
                let (low, high) = lits.split_at(lits.len() / 2);
                let (low, high) = (self.all(low), self.all(high));
                self.and(low, high)
            }
        }
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let negate = a.is_negated() != b.is_negated();
        let (a, b) = (a.var().min(b.var()).lit(), a.var().max(b.var()).lit());
        let plain = match self[b.var()] {
            _ if a == b => Lit::FALSE,
            _ if a == Lit::FALSE => b,
            Gate::Xor([same, rest] | [rest, same]) if same == a => rest,
            _ => self.intern(Gate::Xor([a, b])),
        };
        plain ^ negate
    }

    pub fn ite(&mut self, select: Lit, then: Lit, otherwise: Lit) -> Lit {
        if let Some(value) = select.as_constant() {
            return if value { then } else { otherwise };
        }
        match (self.given(select, then), self.given(!select, otherwise)) {
            (Lit::TRUE, otherwise) => self.or(select, otherwise),
            (Lit::FALSE, otherwise) => self.and(!select, otherwise),
            (then, Lit::TRUE) => self.or(!select, then),
            (then, Lit::FALSE) => self.and(select, then),
            (then, otherwise) => self.choose(select, then, otherwise),
        }
    }

    /// A choice between branches that are no constants, in its one normal form.
    fn choose(&mut self, select: Lit, then: Lit, otherwise: Lit) -> Lit {
        if then == otherwise {
            then
        } else if then == !otherwise {
            self.xor(select, otherwise)
        } else if select.is_negated() {
            self.choose(!select, otherwise, then)
        } else {
            let negate = then.is_negated();
            self.intern(Gate::Ite([select, then ^ negate, otherwise ^ negate])) ^ negate
        }
    }

    /// What `lit` comes down to where `fact` holds.
    fn given(&self, fact: Lit, lit: Lit) -> Lit {
        let lit = match self[lit.var()] {
            Gate::Ite([select, then, _]) if select == fact => then ^ lit.is_negated(),
            Gate::Ite([select, _, otherwise]) if select == !fact => otherwise ^ lit.is_negated(),
            Gate::And([same, rest] | [rest, same]) if same == fact => rest ^ lit.is_negated(),
            Gate::And(fanin) if fanin.contains(&!fact) => Lit::FALSE ^ lit.is_negated(),
            _ => lit,
        };
        if lit.var() == fact.var() { (lit == fact).into() } else { lit }
    }

    /// Two lower literals with the same conjunction as `a` and `b`.
    fn simpler_pair(&self, a: Lit, b: Lit) -> Option<(Lit, Lit)> {
        if self.conjuncts(b).is_some_and(|conjuncts| conjuncts.contains(&a)) {
            return Some((Lit::TRUE, b));
        }
        let [x, y] = self.conjuncts(a).unwrap_or([a, a]);
        [a, x, y].into_iter().find_map(|fact| {
            let reduced = self.given(fact, b);
            // Skipping one conjunct of a shared AND would only make a second gate like it.
            let is_gain = reduced.as_constant().is_some() || self.conjuncts(b).is_none();
            (reduced != b && is_gain).then_some((a, reduced))
        })
    }

    /// The choice that the conjunction of `a` and `b` spells, if it does.
    fn as_choice(&self, a: Lit, b: Lit) -> Option<[Lit; 3]> {
        let ([a0, a1], [b0, b1]) = (self.conjuncts(!a)?, self.conjuncts(!b)?);
        [(a0, a1, b0, b1), (a0, a1, b1, b0), (a1, a0, b0, b1), (a1, a0, b1, b0)]
            .into_iter()
            .find(|&(select, _, opposite, _)| select == !opposite)
            .map(|(select, then, _, otherwise)| [select, !then, !otherwise])
    }

    /// The two literals whose conjunction `lit` is.
    pub fn conjuncts(&self, lit: Lit) -> Option<[Lit; 2]> {
        match self[lit.var()] {
            Gate::And(fanin) if !lit.is_negated() => Some(fanin),
            _ => None,
        }
    }
}

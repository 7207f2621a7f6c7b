//! Reads the terms over one dividend as integer forms, and finds the quotients among them.

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::form::{Domain, Form, power};
use crate::{Op, Term, Terms};

/// `factor * (x / divisor) + offset`, where the quotient is rounded towards zero.
#[derive(Clone, Copy)]
pub struct Multiple {
    pub divisor: u64,
    pub is_signed: bool,
    pub factor: u64,
    pub offset: u64,
}

/// A form for each term that is the same modulo its width, for all dividends in a domain.
struct Reading {
    domain: Domain,
    forms: FxHashMap<Term, Form>,
}

pub struct Readings {
    unsigned: Reading,
    nonnegative: Reading,
    negative: Reading,
}

impl Readings {
    pub fn of(terms: &mut Terms, dividend: Term, cone: &[Term]) -> Self {
        let width = terms.width(dividend);
        let (sign, half) = (terms.bit(dividend, width - 1), power(width as usize - 1));
        let most = IBig::from(terms.known_bits(dividend).interval.unsigned().1);
        let read = |domain, is_negative: Option<bool>| {
            let mut reading =
                Reading { domain, forms: FxHashMap::from_iter([(dividend, Form::unknown())]) };
            // The rewriter takes the sign and the base from inside the dividend.
            reading.forms.extend(
                is_negative.filter(|_| sign != dividend).map(|it| (sign, Form::number(it.into()))),
            );
            if let (Some(base), Some(offset)) = terms.base_and_offset(dividend)
                && let Some(offset) = reading.form(terms, offset)
            {
                reading.forms.insert(base, Form::unknown().plus(&offset, &IBig::NEG_ONE));
            }
            for &term in cone {
                if !reading.forms.contains_key(&term)
                    && let Some(form) = reading.compute(terms, term).filter(Form::is_small)
                {
                    reading.forms.insert(term, form);
                }
            }
            reading
        };
        Self {
            unsigned: read([IBig::ZERO, most], None),
            nonnegative: read([IBig::ZERO, &half - IBig::ONE], Some(false)),
            negative: read([-half, IBig::NEG_ONE], Some(true)),
        }
    }

    pub fn multiples(&self, terms: &Terms) -> Vec<(Term, Multiple)> {
        let multiple = |term| {
            if let Some(unsigned) = self.unsigned.multiple(terms, term) {
                return Some(unsigned);
            }
            let (own, other) =
                (self.nonnegative.multiple(terms, term)?, self.negative.multiple(terms, term)?);
            let are_alike = (own.divisor, own.factor, own.offset)
                == (other.divisor, other.factor, other.offset);
            are_alike.then_some(other)
        };
        self.nonnegative.forms.keys().filter_map(|&term| Some((term, multiple(term)?))).collect()
    }
}

impl Reading {
    fn form(&self, terms: &Terms, term: Term) -> Option<Form> {
        let constant = terms.as_constant(term).map(|it| Form::number(it.number().clone().into()));
        constant.or_else(|| self.forms.get(&term).cloned())
    }

    fn compute(&self, terms: &Terms, term: Term) -> Option<Form> {
        let (node, domain) = (terms[term], &self.domain);
        if !node.operands().iter().any(|it| self.forms.contains_key(it)) {
            return None;
        }
        let [a, b, c] = node.args;
        let (form, width) = (|it| self.form(terms, it), |it| terms.width(it) as usize);
        let value = |it, is_signed| form(it)?.unwrapped(width(it), is_signed, domain);
        let shifted = |it, by: usize| Some(form(it)?.balanced(width(it)).floor(by, domain));
        let times = |form: Form, factor: &IBig| Form::default().plus(&form, factor);
        Some(match node.op {
            Op::Add => form(a)?.plus(&form(b)?, &IBig::ONE),
            Op::Sub => form(a)?.plus(&form(b)?, &IBig::NEG_ONE),
            Op::Not => Form::number(IBig::NEG_ONE).plus(&form(a)?, &IBig::NEG_ONE),
            Op::Mul => times(form(a)?, form(b)?.as_number()?),
            Op::Slice { low: 0, .. } => form(a)?,
            Op::Slice { low, .. } => shifted(a, low as usize)?,
            Op::Sext(_) => value(a, true)?,
            Op::Concat => value(b, false)?.plus(&form(a)?, &power(width(b))),
            Op::Ite => form(if value(a, false)?.as_number()?.is_zero() { c } else { b })?,
            Op::Slt => {
                let [least, most] =
                    value(a, true)?.plus(&value(b, true)?, &IBig::NEG_ONE).bounds(domain);
                let is_less = most < IBig::ZERO;
                (is_less || least >= IBig::ZERO).then(|| Form::number(is_less.into()))?
            }
            // A mask of adjacent ones keeps a slice.
            Op::And => {
                let mask = terms.as_number(b).filter(|&it| it != 0)?;
                let (low, count) = (mask.trailing_zeros() as usize, mask.count_ones() as usize);
                let is_adjacent = (mask >> low).trailing_ones() as usize == count;
                let kept = shifted(a, low).filter(|_| is_adjacent)?;
                let kept = if low + count == width(a) {
                    kept
                } else {
                    kept.unwrapped(count, false, domain)?
                };
                times(kept, &power(low))
            }
            _ => return None,
        })
    }

    fn multiple(&self, terms: &Terms, term: Term) -> Option<Multiple> {
        let width = Some(terms.width(term) as usize).filter(|&it| it <= 64)?;
        let Form { constant, slope, floors } =
            self.forms.get(&term)?.clone().balanced(width).floor(0, &self.domain);
        let [(floor, factor)] = &floors[..] else { return None };
        let (reciprocal, one) = (&floor.numerator.slope, power(floor.shift));
        let is_plain = slope.is_zero()
            && floor.numerator.constant.is_zero()
            && floor.numerator.floors.is_empty();
        if !is_plain || *reciprocal <= IBig::ZERO {
            return None;
        }
        // With x = q * d + r, x * m / 2^k is q + (r + x * excess / 2^k) / d. So its floor is q while
        // x * excess < 2^k. For a negative x it is one less than q, unless there is no excess.
        let divisor = (&one + reciprocal - IBig::ONE) / reciprocal;
        let (excess, is_signed) = (reciprocal * &divisor - &one, self.domain[0] < IBig::ZERO);
        let is_exact = match is_signed {
            true => !excess.is_zero() && -&self.domain[0] * excess <= one,
            false => &self.domain[1] * excess < one,
        };
        let offset = if is_signed { constant - factor } else { constant };
        let cut = |it: &IBig| u64::try_from(it - (it >> width << width)).ok();
        let divisor = u64::try_from(divisor).ok().filter(|it| is_exact && !it.is_power_of_two())?;
        Some(Multiple { divisor, is_signed, factor: cut(factor)?, offset: cut(&offset)? })
    }
}

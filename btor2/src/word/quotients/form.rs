//! Integer expressions in one unknown `x`: sums of its multiples and of floors.

use std::rc::Rc;

use dashu_int::IBig;

/// The fractional bits of a bound. The shifts inside each other come to fewer.
const PRECISION: usize = 512;
const MAX_FLOORS: usize = 4;

#[derive(Clone, Default, PartialEq)]
pub struct Form {
    pub constant: IBig,
    pub slope: IBig,
    /// Each with its factor.
    pub floors: Vec<(Rc<Floor>, IBig)>,
}

/// `floor(numerator / 2^shift)`
#[derive(PartialEq)]
pub struct Floor {
    pub numerator: Form,
    pub shift: usize,
}

/// The least and the greatest value of `x`.
pub type Domain = [IBig; 2];

impl Form {
    pub fn number(constant: IBig) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self { slope: IBig::ONE, ..Self::default() }
    }

    pub fn as_number(&self) -> Option<&IBig> {
        (self.slope.is_zero() && self.floors.is_empty()).then_some(&self.constant)
    }

    pub fn is_small(&self) -> bool {
        self.floor_count() <= MAX_FLOORS
    }

    fn floor_count(&self) -> usize {
        self.floors.iter().map(|(it, _)| 1 + it.numerator.floor_count()).sum()
    }

    /// `self + factor * other`
    pub fn plus(mut self, other: &Self, factor: &IBig) -> Self {
        self.constant += &other.constant * factor;
        self.slope += &other.slope * factor;
        for (floor, own) in &other.floors {
            match self.floors.iter_mut().find(|it| it.0 == *floor) {
                Some((_, sum)) => *sum += own * factor,
                None => self.floors.push((Rc::clone(floor), own * factor)),
            }
        }
        self.floors.retain(|(_, factor)| !factor.is_zero());
        self
    }

    fn map(mut self, change: impl Fn(&IBig) -> IBig) -> Self {
        let factors = self.floors.iter_mut().map(|it| &mut it.1);
        factors.chain([&mut self.constant, &mut self.slope]).for_each(|it| *it = change(it));
        self.floors.retain(|(_, factor)| !factor.is_zero());
        self
    }

    /// The form with the smallest factors that is the same modulo `2^width`.
    pub fn balanced(self, width: usize) -> Self {
        self.map(|it| it - ((it + power(width - 1)) >> width << width))
    }

    /// The integer that `width` bits stand for, if they never wrap around in the `domain`.
    pub fn unwrapped(self, width: usize, is_signed: bool, domain: &Domain) -> Option<Self> {
        let form = self.balanced(width);
        let least = if is_signed { -power(width - 1) } else { IBig::ZERO };
        let [first, last] = form.bounds(domain).map(|it| (it - &least) >> width);
        (first == last).then(|| form.plus(&Self::number(first), &-power(width)))
    }

    /// `floor(self / 2^shift)`
    pub fn floor(mut self, shift: usize, domain: &Domain) -> Self {
        let [first, last] = self.bounds(domain).map(|it| it >> shift);
        if first == last {
            return Self::number(first);
        }
        // match: floor((floor(u / 2^s) + v) / 2^k)   result: floor((u + v * 2^s) / 2^(s + k))
        let plain = (0..self.floors.len()).filter(|&at| self.floors[at].1.is_one());
        if let Some(at) = plain.max_by_key(|&at| self.floors[at].0.numerator.floor_count()) {
            let (inner, _) = self.floors.remove(at);
            return inner
                .numerator
                .clone()
                .plus(&self, &power(inner.shift))
                .floor(inner.shift + shift, domain);
        }
        let whole = &self.constant >> shift;
        self.constant -= &whole << shift;
        let factors = self.floors.iter().map(|it| &it.1).chain([&self.constant, &self.slope]);
        let twos = factors.filter_map(IBig::trailing_zeros).fold(shift, usize::min);
        let (numerator, shift) = (self.map(|it| it >> twos), shift - twos);
        match shift {
            0 => Self::number(whole).plus(&numerator, &IBig::ONE),
            _ => Self {
                floors: vec![(Floor { numerator, shift }.into(), IBig::ONE)],
                ..Self::number(whole)
            },
        }
    }

    pub fn bounds(&self, domain: &Domain) -> [IBig; 2] {
        let (slope, [least, most]) = self.envelope();
        let mut ends = domain.each_ref().map(|x| &slope * x);
        ends.sort();
        [-(-(&ends[0] + least) >> PRECISION), (&ends[1] + most) >> PRECISION]
    }

    /// The slope and the intercepts of two lines between which it lies.
    fn envelope(&self) -> (IBig, [IBig; 2]) {
        let constant = &self.constant << PRECISION;
        let (mut slope, mut least, mut most) =
            (&self.slope << PRECISION, constant.clone(), constant);
        for (floor, factor) in &self.floors {
            let (own, [low, high]) = floor.numerator.envelope();
            let cut_off = (power(floor.shift) - IBig::ONE) << PRECISION;
            let mut ends = [low - cut_off, high].map(|it| (it >> floor.shift) * factor);
            ends.sort();
            slope += (own >> floor.shift) * factor;
            least += &ends[0];
            most += &ends[1];
        }
        (slope, [least, most])
    }
}

pub fn power(exponent: usize) -> IBig {
    IBig::ONE << exponent
}

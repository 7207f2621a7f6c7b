//! Variables, their bits, and sets of bits.

/// A byte that diagrams test. Lower variables are tested first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub(crate) u16);

impl Var {
    /// The number of variables. Operations recurse this deep at most.
    pub const LIMIT: usize = 1024;
    /// What a leaf has in place of a variable.
    pub(crate) const NONE: Self = Self(u16::MAX);

    /// The variable at `index` in the order. Panics unless that is below [`Var::LIMIT`].
    pub fn new(index: usize) -> Self {
        assert!(index < Self::LIMIT, "there are {} variables", Self::LIMIT);
        Self(index as u16)
    }

    /// The position in the order.
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// One of its bits; 0 is the least significant. Panics unless `position` is below 8.
    pub fn bit(self, position: u8) -> Bit {
        assert!(position < 8, "a byte has 8 bits");
        Bit { var: self, position }
    }
}

/// A bit of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit {
    var: Var,
    position: u8,
}

impl Bit {
    /// The variable.
    pub fn var(self) -> Var {
        self.var
    }

    /// The position in the variable, from 0 to 7.
    pub fn position(self) -> u8 {
        self.position
    }
}

/// A set of bits. It is collected from bits, or from whole variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    /// By variable. The last is not zero.
    masks: Vec<u8>,
}

impl Bits {
    /// Whether `bit` is in the set.
    pub fn contains(&self, bit: Bit) -> bool {
        self.mask(bit.var) >> bit.position & 1 == 1
    }

    /// The bits, in order.
    pub fn iter(&self) -> impl Iterator<Item = Bit> {
        let all =
            (0..self.masks.len()).flat_map(|index| (0..8).map(move |p| Var::new(index).bit(p)));
        all.filter(|&bit| self.contains(bit))
    }

    #[inline]
    pub(crate) fn mask(&self, var: Var) -> u8 {
        self.masks.get(var.index()).copied().unwrap_or(0)
    }

    /// Whether no bit of `var`, or of a later variable, is in the set.
    #[inline]
    pub(crate) fn ends_before(&self, var: Var) -> bool {
        self.masks.len() <= var.index()
    }

    pub(crate) fn add(&mut self, var: Var, mask: u8) {
        if mask != 0 {
            self.masks.resize(self.masks.len().max(var.index() + 1), 0);
            self.masks[var.index()] |= mask;
        }
    }
}

impl FromIterator<Bit> for Bits {
    fn from_iter<I: IntoIterator<Item = Bit>>(bits: I) -> Self {
        let mut set = Self::default();
        bits.into_iter().for_each(|bit| set.add(bit.var, 1 << bit.position));
        set
    }
}

impl FromIterator<Var> for Bits {
    fn from_iter<I: IntoIterator<Item = Var>>(variables: I) -> Self {
        let mut set = Self::default();
        variables.into_iter().for_each(|var| set.add(var, u8::MAX));
        set
    }
}

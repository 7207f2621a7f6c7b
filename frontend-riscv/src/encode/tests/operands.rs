//! Operands for floating-point instructions: the edges of each format, and random ones that are
//! likely to cancel, tie, underflow or overflow.

use binary::softfloat::Format;
use btor2::word::mask;
use fastrand::Rng;

#[rustfmt::skip]
const EDGES: [f64; 14] = [
    0.0, 0.5, 1.0, 1.5, 2.5, 3.0, f64::INFINITY, f32::MAX as f64, f32::MIN_POSITIVE as f64,
    2147483647.5, 2147483648.0, 4294967295.5, 9223372036854775808.0, 18446744073709551616.0,
];

/// The registers that an instruction may read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// `fa0` to `fa2`.
    pub floats: [u64; 3],
    pub a0: u64,
    pub fcsr: u64,
}

struct Maker<'a> {
    format: Format,
    fraction_bits: u32,
    random: &'a mut Rng,
}

/// Each pair of edges, and so many random cases.
pub fn cases(format: Format, xlen: u32, count: usize, random: &mut Rng) -> Vec<Registers> {
    let mut maker = Maker { format, fraction_bits: [23, 52][format as usize], random };
    let edges = maker.edges();
    let mut triples = Vec::new();
    for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
        let c = edges[maker.random.usize(..edges.len())];
        triples.push([a, b, c].map(|edge| edge | maker.sign()));
    }
    triples.extend((0..count).map(|_| maker.triple()));
    let case = |triple: [u64; 3]| {
        let floats = triple.map(|bits| maker.in_register(bits));
        let a0 = maker.pattern(64) >> (maker.random.u32(..2) * maker.random.u32(..64));
        let flags = if maker.random.u8(..8) == 0 { maker.random.u64(..32) } else { 0 };
        Registers { floats, a0: a0 & mask(xlen), fcsr: maker.random.u64(..5) << 5 | flags }
    };
    triples.into_iter().map(case).collect()
}

impl Maker<'_> {
    fn bits(&self, value: f64) -> u64 {
        match self.format {
            Format::Single => (value as f32).to_bits().into(),
            Format::Double => value.to_bits(),
        }
    }

    fn value(&self, bits: u64) -> f64 {
        match self.format {
            Format::Single => f32::from_bits(bits as u32).into(),
            Format::Double => f64::from_bits(bits),
        }
    }

    fn edges(&self) -> Vec<u64> {
        let (infinity, normal) = (self.bits(f64::INFINITY), 1 << self.fraction_bits);
        let (quiet, one) = (infinity | normal >> 1, self.bits(1.0));
        let others =
            [1, normal - 1, normal, one - 1, one + 1, infinity - 1, infinity + 1, quiet + 1];
        EDGES.map(|edge| self.bits(edge)).into_iter().chain(others).collect()
    }

    fn sign(&mut self) -> u64 {
        self.random.u64(..2) << (self.format.bits() - 1)
    }

    /// Now and then a single is not boxed.
    fn in_register(&mut self, bits: u64) -> u64 {
        let upper = if self.random.u8(..64) == 0 { self.random.u64(..) } else { u64::MAX };
        bits | upper & !mask(self.format.bits())
    }

    /// Any bits, or long runs of equal ones.
    fn pattern(&mut self, width: u32) -> u64 {
        let runs =
            (0..self.random.u8(..4)).fold(0, |bits, _| bits ^ mask(self.random.u32(..=width)));
        [runs, runs, self.random.u64(..)][self.random.usize(..3)] & mask(width)
    }

    fn number(&mut self) -> u64 {
        let landmarks =
            [0.0, 1.0, 1.0, 4e9, 1e19, f32::MIN_POSITIVE.into(), f32::MAX.into(), f64::MAX];
        let near = landmarks[self.random.usize(..landmarks.len())];
        let reach = [2, 30, 1000][self.random.usize(..3)];
        let exponent = (self.bits(near) >> self.fraction_bits)
            .saturating_add_signed(self.random.i64(-reach..=reach));
        let magnitude = exponent << self.fraction_bits | self.pattern(self.fraction_bits);
        magnitude & mask(self.format.bits() - 1) | self.sign()
    }

    /// A neighbour of `value`, or any number.
    fn near(&mut self, value: f64) -> u64 {
        let neighbour = self.bits(value).wrapping_add_signed(self.random.i64(-2..=2));
        if self.random.bool() { neighbour & mask(self.format.bits()) } else { self.number() }
    }

    fn triple(&mut self) -> [u64; 3] {
        let (a, normal) = (self.number(), self.value(1 << self.fraction_bits));
        let x = self.value(a);
        let partner = [x, -x, normal / x, x / normal][self.random.usize(..4)];
        let b = self.near(partner);
        let product = x * self.value(b);
        [a, b, self.near(product) ^ self.sign()]
    }
}

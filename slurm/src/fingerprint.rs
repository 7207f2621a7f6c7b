//! Names that change with what they stand for, so that no run takes up the results of another.

use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};

/// 128 bits, which rule out a collision and still fit in a file name.
const DIGITS: usize = 32;

/// Hexadecimal digits, which are the same in every process of one build.
pub fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = Sha256Hasher(Sha256::new());
    value.hash(&mut hasher);
    format!("{:x}", hasher.0.finalize())[..DIGITS].into()
}

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }
}

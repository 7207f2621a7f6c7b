//! Constants that have a name and a range, and that an experiment may set for the whole process.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

#[doc(hidden)]
pub use inventory;

/// A tuning constant. [`tunable!`](crate::tunable) declares one.
pub struct Constant {
    /// As in `ic3.max-effort`.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// The value unless it is set.
    pub default: u64,
    /// The values that it may be set to.
    pub range: RangeInclusive<u64>,
    #[doc(hidden)]
    pub value: AtomicU64,
}

#[doc(hidden)]
pub struct Registered(pub &'static Constant);

inventory::collect!(Registered);

impl Constant {
    /// Its value.
    pub fn get(&self) -> u64 {
        self.value.load(Ordering::Relaxed)
    }

    /// Its value, as a number of things.
    pub fn count(&self) -> usize {
        self.get().try_into().unwrap_or(usize::MAX)
    }
}

/// Declares tuning constants, each as `/// Help. STATIC: "name" = default, range;`.
#[macro_export]
macro_rules! tunable {
    ($($(#[doc = $help:expr])+ $vis:vis $item:ident: $name:literal = $default:expr, $range:expr;)+) => {$(
        $(#[doc = $help])+
        $vis static $item: $crate::tuning::Constant =
            $crate::tunable!(@new $name, concat!($($help),+), $default, $range);
        $crate::tuning::inventory::submit!($crate::tuning::Registered(&$item));
    )+};
    // An expression for the value of a constant that only one place uses.
    (@value $name:expr, $help:expr, $default:expr, $range:expr) => {{
        static CONSTANT: $crate::tuning::Constant = $crate::tunable!(@new $name, $help, $default, $range);
        $crate::tuning::inventory::submit!($crate::tuning::Registered(&CONSTANT));
        CONSTANT.get()
    }};
    (@new $name:expr, $help:expr, $default:expr, $range:expr) => {
        $crate::tuning::Constant {
            name: $name,
            help: $help.trim_ascii(),
            default: $default,
            range: $range,
            value: std::sync::atomic::AtomicU64::new($default),
        }
    };
}

/// Every constant of the program, by name.
pub fn all() -> Vec<&'static Constant> {
    let mut all = Vec::from_iter(inventory::iter::<Registered>().map(|it| it.0));
    all.sort_by_key(|constant| constant.name);
    all
}

/// Sets a constant, or says why not.
pub fn set(name: &str, value: u64) -> Result<(), String> {
    let constant = all().into_iter().find(|constant| constant.name == name);
    let constant = constant.ok_or_else(|| format!("no tuning constant is called `{name}`"))?;
    if !constant.range.contains(&value) {
        let (least, most) = constant.range.clone().into_inner();
        return Err(format!("`{name}` must be from {least} to {most}"));
    }
    constant.value.store(value, Ordering::Relaxed);
    Ok(())
}

//! Reads what Z3 prints.

use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use crate::expression::Type;
use crate::{Array, System, Value};

/// The value of this type that `text` is, unless it has an irrational number.
pub fn read(text: &str, ty: &Type) -> Option<Value> {
    match (plain(text, ty), ty) {
        (None, Type::Array(_)) if !text.contains("root-obj") => {
            Some(Value::Formula(one_line(text)))
        }
        (value, _) => value,
    }
}

/// It recurses as deep as types nest.
fn plain(mut text: &str, ty: &Type) -> Option<Value> {
    let [index_type, cell_type] = match ty {
        Type::Bool => return text.parse().ok().map(Value::Bool),
        Type::Int | Type::Rat => return number(text).map(Value::Number),
        Type::Array(parts) => &**parts,
    };
    let mut writes = Vec::new();
    let mut array = loop {
        match items(text)[..] {
            ["store", below, index, cell] => {
                writes.push((plain(index, index_type)?, plain(cell, cell_type)?));
                text = below;
            }
            [function, default] if items(function).starts_with(&["as", "const"]) => {
                break Array::filled(plain(default, cell_type)?);
            }
            _ => return None,
        }
    };
    writes.into_iter().rev().for_each(|(index, cell)| array.write(index, cell));
    Some(array.into())
}

fn number(text: &str) -> Option<RBig> {
    match items(text)[..] {
        ["-", size] => Some(-number(size)?),
        ["/", above, below] => Some(number(above)? / number(below).filter(|it| !it.is_zero())?),
        _ => text.strip_suffix(".0").unwrap_or(text).parse::<UBig>().ok().map(RBig::from),
    }
}

/// The `define-fun` of `function` in a model.
pub fn definition<'t>(model: &'t str, function: &str) -> Option<&'t str> {
    items(model.trim()).into_iter().find(|item| items(item).starts_with(&["define-fun", function]))
}

/// The conjuncts of a function of the state, one a line, with the names of the variables.
pub fn with_names(system: &System, definition: &str) -> Option<String> {
    let [_, _, parameters, _, body] = items(definition)[..] else { return None };
    let parameters = items(parameters).into_iter().filter_map(|it| items(it).first().copied());
    let names = system.variables.iter().map(|variable| &variable.name[..]);
    let names: FxHashMap<&str, &str> = parameters.zip(["true"].into_iter().chain(names)).collect();
    let conjuncts = match &items(body)[..] {
        ["and", conjuncts @ ..] => conjuncts.to_vec(),
        _ => vec![body],
    };
    let renamed = |word: &str| {
        let name = word.trim_matches(['(', ')']);
        names.get(name).map_or(word.into(), |new| word.replace(name, new))
    };
    let line = |text: &str| text.split_whitespace().map(renamed).collect::<Vec<_>>().join(" ");
    Some(conjuncts.into_iter().map(line).collect::<Vec<_>>().join("\n"))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The items of a list. An atom has none.
fn items(list: &str) -> Vec<&str> {
    let inner = list.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or_default();
    let mut depth = 0;
    let is_gap = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && c.is_whitespace()
    };
    inner.split(is_gap).filter(|item| !item.is_empty()).collect()
}

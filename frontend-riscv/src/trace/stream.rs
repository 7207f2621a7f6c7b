//! Names the input that a run of a whole program has drawn.

use binary::dwarf::{Shape, Type};
use rustc_hash::FxHashMap;

use super::lifted::{Input, InputStream};
use super::values::show;
use crate::environment::{InnerPointer, Process};
use crate::execute::interpreter::{Drawn, Interpreter};
use crate::machine::Source;

/// How many inputs are listed.
const MAX_INPUTS: usize = 512;
/// The most bytes that a run takes in one step.
const MAX_BYTES_AT_ONCE: u64 = 1 << 16;
const STDIN: &str = "stdin";
const FUZZED: &str = "data";

pub fn stream(run: &Interpreter, process: &Process) -> (InputStream, Vec<Input>) {
    let (mut stream, mut inputs) = (InputStream::default(), Vec::new());
    let (mut streams, mut uses) = (Vec::<(String, Vec<u8>)>::new(), FxHashMap::default());
    for drawn in &run.draws {
        // The run may have failed in the middle of an object of any size.
        let size = drawn.draw.size.number().min(MAX_BYTES_AT_ONCE.max(run.steps as u64));
        let start = drawn.draw.start.number();
        let bytes: Vec<u8> = (start..start + size).map(|at| run.byte(at)).collect();
        let (name, of) = identify(run, process, drawn);
        let Some(of) = of else {
            let index =
                streams.iter().position(|(other, _)| *other == name).unwrap_or(streams.len());
            streams.extend((index == streams.len()).then(|| (name.clone(), Vec::new())));
            stream.append(&name, streams[index].1.len(), &bytes);
            streams[index].1.extend(bytes);
            continue;
        };
        let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let name = if *count == 1 { name } else { format!("{name}#{count}") };
        stream.append(&name, 0, &bytes);
        let mut known: Vec<_> = bytes.into_iter().map(Some).collect();
        if let (Source::Nondet { bits: 1, .. }, [Some(byte)]) = (drawn.draw.source, &mut known[..])
        {
            *byte &= 1;
        }
        let debug = &run.context.side.program.debug;
        if matches!(drawn.draw.source, Source::Argument(_) | Source::Pointee(_) | Source::Inner(_))
        {
            let masks = debug.value_masks(&of, size);
            known.iter_mut().flatten().zip(masks).for_each(|(byte, mask)| *byte &= mask);
        }
        let value = show(debug, &of, &known);
        inputs.push(Input { name, type_name: of.name, value });
    }
    let sized = if process.runtime.is_fuzzed { FUZZED } else { STDIN };
    let stdin = streams.iter_mut().find(|(name, _)| name == sized);
    let read = stdin.as_ref().map_or(0, |(_, bytes)| bytes.len());
    stream.stdin_length = process.scenario.stdin.unwrap_or(read as u64);
    stream.used = stream.bytes.len();
    let end = process.map.input.start + stream.bytes.len() as u64;
    let unread: Vec<u8> =
        (end..end + stream.stdin_length - read as u64).map(|at| run.byte(at)).collect();
    stream.append(sized, read, &unread);
    stdin.into_iter().for_each(|(_, bytes)| bytes.extend(&unread));
    inputs.truncate(MAX_INPUTS);
    inputs.extend(streams.into_iter().map(|(name, bytes)| Input {
        name,
        type_name: "bytes".into(),
        value: format!("\"{}\"", bytes.escape_ascii()),
    }));
    (stream, inputs)
}

impl InputStream {
    /// Adds the `bytes` of an input from its byte `first` on.
    fn append(&mut self, name: &str, first: usize, bytes: &[u8]) {
        self.names.extend((first..first + bytes.len()).map(|at| format!("{name}[{at}]")));
        self.bytes.extend(bytes);
    }
}

/// The name of some input, and its type unless it is part of a stream.
fn identify(run: &Interpreter, process: &Process, drawn: &Drawn) -> (String, Option<Type>) {
    let (size, signature) = (drawn.draw.size.number(), run.context.side.signature.as_ref());
    let parameter = |position: usize| signature.map(|signature| &signature.parameters[position]);
    let (name, of) = match drawn.draw.source {
        Source::File(descriptor) => {
            let number = descriptor.number() as u32;
            return (if number == 0 { STDIN.into() } else { format!("file{number}") }, None);
        }
        Source::Fuzzed => return (FUZZED.into(), None),
        Source::Inner(index) => {
            let InnerPointer { name, of, .. } = &process.inner_pointers.all[index];
            (
                if process.scenario.elements == 1 { format!("*{name}") } else { name.clone() },
                filling(of, size),
            )
        }
        Source::Nondet { is_signed, .. } => ("nondet".into(), Some(Type::integer(size, is_signed))),
        Source::NondetFloat(format) => ("nondet".into(), Some(Type::float(format))),
        Source::Object { address, .. } => {
            (drawn.name.clone(), object_type(run, drawn, address.number()))
        }
        Source::Argument(position) => match parameter(position) {
            Some(parameter) => (parameter.name.clone(), Some(parameter.of.clone())),
            None => (format!("a{position}"), None),
        },
        Source::Length(position) => {
            (format!("{}.len()", parameter(position).map_or("", |it| &it.name)), None)
        }
        Source::Pointee(position) => {
            let pointer = parameter(position);
            let name = pointer.map_or("", |pointer| &pointer.name);
            let name =
                if process.scenario.elements == 1 { format!("*{name}") } else { name.into() };
            (name, pointer.and_then(|pointer| filling(&pointer.of, size)))
        }
    };
    let plain = || match size {
        1 | 2 | 4 | 8 => Type::integer(size, false),
        _ => array(Type::integer(1, false), size),
    };
    (name, Some(of.unwrap_or_else(plain)))
}

/// The type of the global at `address`, or of the variable that has the object's name.
fn object_type(run: &Interpreter, drawn: &Drawn, address: u64) -> Option<Type> {
    let (debug, size) = (&run.context.side.program.debug, drawn.draw.size.number());
    let variables =
        debug.activations(drawn.call_site).into_iter().rev().flat_map(|scope| scope.variables);
    let named = variables.filter(|variable| variable.name().as_ref() == Some(&drawn.name));
    let mut types =
        debug.static_at(address).into_iter().chain(named).map(|entry| entry.declared_type());
    let is_on_heap = run.context.query.process()?.map.heap.contains(&address);
    types.find_map(|of| if of.size == size && !is_on_heap { Some(of) } else { filling(&of, size) })
}

/// The type of `size` bytes of what a pointer points to.
fn filling(pointer: &Type, size: u64) -> Option<Type> {
    let (Shape::Pointer(element) | Shape::Array(element)) = &pointer.shape else { return None };
    let element =
        Some(Type::clone(element)).filter(|of| of.size > 0 && size.is_multiple_of(of.size))?;
    Some(if element.size == size { element } else { array(element, size) })
}

fn array(element: Type, size: u64) -> Type {
    Type::new(
        format!("{}[{}]", element.name, size / element.size),
        size,
        Shape::Array(element.into()),
    )
}

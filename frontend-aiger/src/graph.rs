//! Reads the sections of a file as they stand.
//!
//! Every list grows as its lines are read, so the counts in the header allocate nothing.

use btor2::Meter;
use rustc_hash::FxHashMap;

use crate::Encoding;
use crate::cursor::{Cursor, Line, ParseError, Place};

/// A binary file spends no byte on an input, so only this bounds those that nothing reads.
const MAX_IDLE_INPUTS: usize = 1 << 20;

/// A literal, and where the file has it. Twice a variable, plus one for its complement.
#[derive(Clone, Copy)]
pub struct Literal {
    pub code: u32,
    pub place: Place,
}

pub struct Latch {
    pub own: Literal,
    pub next: Literal,
    /// The latch's own literal leaves it free.
    pub reset: Literal,
}

pub struct And {
    pub own: Literal,
    pub operands: [u32; 2],
}

#[derive(Default)]
pub struct Graph {
    pub inputs: Vec<Literal>,
    pub latches: Vec<Latch>,
    pub outputs: Vec<Literal>,
    pub bads: Vec<Literal>,
    pub constraints: Vec<Literal>,
    pub justice: Vec<Vec<Literal>>,
    pub fairness: Vec<Literal>,
    pub ands: Vec<And>,
    /// By the letter of a section and the position in it.
    pub symbols: FxHashMap<(u8, usize), String>,
}

struct Header {
    encoding: Encoding,
    variables: u32,
    inputs: u32,
    latches: u32,
    outputs: u32,
    ands: u32,
    bads: u32,
    constraints: u32,
    justice: u32,
    fairness: u32,
}

struct Reader<'b> {
    cursor: Cursor<'b>,
    header: Header,
    meter: &'b Meter,
}

/// The sections, and a cursor at the comments.
pub fn read<'b>(bytes: &'b [u8], meter: &'b Meter) -> Result<(Graph, Cursor<'b>), ParseError> {
    let mut cursor = Cursor::new(bytes);
    cursor.skip_blank_lines();
    let header = Header::read(&mut cursor)?;
    let mut reader = Reader { cursor, header, meter };
    Ok((reader.graph()?, reader.cursor))
}

impl Header {
    fn read(cursor: &mut Cursor) -> Result<Self, ParseError> {
        let (place, has_return) = (cursor.place(), cursor.line_ends_with_return());
        let mut line = cursor.line("the header")?;
        let encoding = match line.next() {
            Some(b"aag") => Encoding::Ascii,
            Some(b"aig") => Encoding::Binary,
            _ => return Err(place.fault("expected a header that starts with `aag` or `aig`")),
        };
        let header = Self {
            encoding,
            variables: line.number("the largest variable")?,
            inputs: line.number("the number of inputs")?,
            latches: line.number("the number of latches")?,
            outputs: line.number("the number of outputs")?,
            ands: line.number("the number of gates")?,
            bads: line.optional_number("the number of bad states")?.unwrap_or(0),
            constraints: line.optional_number("the number of constraints")?.unwrap_or(0),
            justice: line.optional_number("the number of justice properties")?.unwrap_or(0),
            fairness: line.optional_number("the number of fairness conditions")?.unwrap_or(0),
        };
        line.end()?;
        if encoding == Encoding::Binary && has_return {
            return Err(place.fault("the line ends of this binary file have been converted"));
        }
        header.check(cursor.rest().len()).map_err(|cause| place.fault(cause))?;
        Ok(header)
    }

    fn check(&self, bytes_left: usize) -> Result<(), String> {
        let Self { variables, inputs, latches, ands, .. } = *self;
        let defined = u64::from(inputs) + u64::from(latches) + u64::from(ands);
        let is_binary = self.encoding == Encoding::Binary;
        if variables > u32::MAX / 2 {
            Err(format!("{variables} variables are more than the limit of 2^31 - 1"))
        } else if defined > variables.into() || is_binary && defined != variables.into() {
            Err(format!("the header has {variables} variables, but defines {defined}"))
        } else if defined > btor2::MAX_NODES as u64 {
            Err(format!("the header defines {defined} nodes; the limit is {}", btor2::MAX_NODES))
        } else if is_binary && inputs as usize > MAX_IDLE_INPUTS + bytes_left {
            Err(format!("the header claims {inputs} inputs, far more than the file can use"))
        } else {
            Ok(())
        }
    }
}

impl Reader<'_> {
    fn graph(&mut self) -> Result<Graph, ParseError> {
        let Header { encoding, inputs, latches, outputs, bads, constraints, .. } = self.header;
        let mut graph = Graph::default();
        let place = self.cursor.place();
        if encoding == Encoding::Ascii {
            graph.inputs = self.literals(inputs, "an input")?;
        }
        graph.latches = self.list(latches, Self::latch)?;
        graph.outputs = self.literals(outputs, "an output")?;
        graph.bads = self.literals(bads, "a bad state")?;
        graph.constraints = self.literals(constraints, "a constraint")?;
        for size in self.list(self.header.justice, |reader, _| reader.justice_size())? {
            graph.justice.push(self.literals(size, "a justice condition")?);
        }
        graph.fairness = self.literals(self.header.fairness, "a fairness condition")?;
        let gate = if encoding == Encoding::Ascii { Self::ascii_gate } else { Self::binary_gate };
        graph.ands = self.list(self.header.ands, gate)?;
        if encoding == Encoding::Binary {
            graph.inputs = self.list(inputs, |_, at| Ok(Literal { code: 2 * (at + 1), place }))?;
        }
        graph.symbols = self.symbols()?;
        Ok(graph)
    }

    fn list<T>(
        &mut self,
        count: u32,
        item: impl Fn(&mut Self, u32) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        let charged = |position| {
            self.cursor.place().charge(self.meter, 1)?;
            item(self, position)
        };
        (0..count).map(charged).collect()
    }

    /// So many lines of one literal each.
    fn literals(&mut self, count: u32, wanted: &str) -> Result<Vec<Literal>, ParseError> {
        self.list(count, |reader, _| {
            let mut line = reader.cursor.line(wanted)?;
            let literal = reader.literal(&mut line, wanted)?;
            line.end().map(|()| literal)
        })
    }

    fn literal(&self, line: &mut Line, wanted: &str) -> Result<Literal, ParseError> {
        let (code, limit) = (line.number(wanted)?, self.header.variables);
        if code / 2 > limit {
            let cause = format!("literal {code} is beyond the header's largest variable, {limit}");
            return Err(line.place.fault(cause));
        }
        Ok(Literal { code, place: line.place })
    }

    fn latch(&mut self, position: u32) -> Result<Latch, ParseError> {
        let mut line = self.cursor.line("a latch")?;
        let place = line.place;
        let own = match self.header.encoding {
            Encoding::Ascii => self.literal(&mut line, "a latch")?,
            Encoding::Binary => Literal { code: 2 * (self.header.inputs + position + 1), place },
        };
        let next = self.literal(&mut line, "the next value of a latch")?;
        let reset = match line.rest.trim_ascii() {
            [] => Literal { code: 0, place },
            _ => self.literal(&mut line, "the reset value of a latch")?,
        };
        line.end().map(|()| Latch { own, next, reset })
    }

    fn justice_size(&mut self) -> Result<u32, ParseError> {
        let wanted = "the size of a justice property";
        let mut line = self.cursor.line(wanted)?;
        let size = line.number(wanted)?;
        line.end().map(|()| size)
    }

    fn ascii_gate(&mut self, _: u32) -> Result<And, ParseError> {
        let mut line = self.cursor.line("a gate")?;
        let own = self.literal(&mut line, "a gate")?;
        let mut operand = || Ok(self.literal(&mut line, "an operand")?.code);
        let operands = [operand()?, operand()?];
        line.end().map(|()| And { own, operands })
    }

    /// Each operand is given by its distance from the literal before it.
    fn binary_gate(&mut self, position: u32) -> Result<And, ParseError> {
        let code = 2 * (self.header.inputs + self.header.latches + position + 1);
        let place = Place::Byte(self.cursor.offset());
        let mut below = |above: u32| {
            let operand = above.checked_sub(self.cursor.binary_number()?);
            operand.ok_or_else(|| place.fault(format!("gate {code} has an operand below zero")))
        };
        let first = below(code)?;
        Ok(And { own: Literal { code, place }, operands: [first, below(first)?] })
    }

    /// Reads up to the end, or to the line `c` that starts the comments.
    fn symbols(&mut self) -> Result<FxHashMap<(u8, usize), String>, ParseError> {
        let mut symbols = FxHashMap::default();
        while let Ok(mut line) = self.cursor.line("a symbol") {
            let Some(word) = line.next() else { continue };
            line.place.charge(self.meter, 1 + line.rest.len() / Meter::ITEM_BYTES)?;
            let count = match word {
                // ABC starts its extensions right after the letter.
                [b'c'] | [b'c', ..=b'/' | b':'.., ..] => break,
                [b'i', ..] => self.header.inputs,
                [b'l', ..] => self.header.latches,
                [b'o', ..] => self.header.outputs,
                [b'b', ..] => self.header.bads,
                [b'c', ..] => self.header.constraints,
                [b'j', ..] => self.header.justice,
                [b'f', ..] => self.header.fairness,
                _ => 0,
            };
            let position = btor2::number(&word[1..], "").ok().filter(|&at: &u32| at < count);
            let Some(position) = position else {
                let found = btor2::quote(word);
                let cause = format!("{found} is no symbol of anything that the header counts");
                return Err(line.place.fault(cause));
            };
            let name = String::from_utf8_lossy(line.rest.trim_ascii());
            if !name.is_empty() {
                symbols.insert((word[0], position as usize), name.into_owned());
            }
        }
        Ok(symbols)
    }
}

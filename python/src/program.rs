//! RISC-V programs, and questions about their functions.

use std::path::PathBuf;

use pyo3::prelude::*;
use rotor::{Comparison, Condition};

use crate::answer::Fields;
use crate::options::{Options, one_of};
use crate::supervise::supervise;

#[pyclass(frozen, module = "rotor._native")]
pub struct Program(rotor::Program);

#[pymethods]
impl Program {
    #[new]
    fn new(python: Python<'_>, path: PathBuf) -> PyResult<Self> {
        supervise(python, |_| rotor::Program::read(path)).map(Self)
    }

    #[getter]
    fn xlen(&self) -> u32 {
        self.0.summary().xlen
    }

    #[getter]
    fn entry(&self) -> u64 {
        self.0.summary().entry
    }

    fn functions(&self) -> Vec<(String, u64, u64)> {
        self.0.functions().into_iter().map(|it| (it.name, it.address, it.size)).collect()
    }

    /// Finds a function by the rules of a question.
    fn address_of(&self, python: Python<'_>, function: String) -> PyResult<Option<u64>> {
        let program = self.0.clone();
        supervise(python, move |_| Ok(program.disassemble(&function)?.first().map(|it| it.address)))
    }

    fn ask(
        &self,
        python: Python<'_>,
        question: &Question,
        assumptions: Vec<String>,
        options: &Options,
    ) -> PyResult<Fields> {
        let (program, mut question) = (self.0.clone(), question.0.clone());
        let options = options.0.clone();
        question.assumptions = assumptions;
        supervise(python, move |monitor| {
            let answer = program.ask(&question, &options, monitor)?;
            Ok(Fields::new(question.meaning(&answer), answer))
        })
    }
}

#[pyclass(frozen, module = "rotor._native")]
pub struct Question(rotor::Question);

#[pymethods]
impl Question {
    #[staticmethod]
    fn reach(function: &str, target: &str) -> Self {
        Self(rotor::Question::reach(function, target))
    }

    #[staticmethod]
    fn ensures(function: &str, condition: GivenCondition) -> PyResult<Self> {
        Ok(Self(rotor::Question::ensures(function, condition.try_into()?)))
    }

    #[staticmethod]
    fn find_input(function: &str, condition: GivenCondition) -> PyResult<Self> {
        Ok(Self(rotor::Question::find_input(function, condition.try_into()?)))
    }

    #[staticmethod]
    fn equivalent(
        function: &str,
        other: &Program,
        other_function: &str,
        register: Option<&str>,
    ) -> Self {
        Self(rotor::Question::equivalent(function, &other.0, other_function, register))
    }
}

/// A [`Condition`] as Python passes it.
#[derive(FromPyObject)]
enum GivenCondition {
    Expression(String),
    Register(String, String, String),
}

impl TryFrom<GivenCondition> for Condition {
    type Error = PyErr;

    fn try_from(given: GivenCondition) -> PyResult<Self> {
        Ok(match given {
            GivenCondition::Expression(text) => Self::Expression(text),
            GivenCondition::Register(register, comparison, value) => {
                let comparison = one_of(&comparison, Comparison::ALL, Comparison::name)?;
                Self::Register { register, comparison, value }
            }
        })
    }
}

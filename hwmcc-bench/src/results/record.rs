//! What one tool did on one instance, and how that is judged. Its fields are part of the results
//! format.

use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::manifest::Instance;
use crate::verdict::{Verdict, is_final};

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub tool: String,
    pub instance: Instance,
    pub status: Status,
    pub verdict: Verdict,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mb: f64,
    pub evidence: Option<Evidence>,
    /// The exit status and last words of a tool that crashed.
    pub detail: Option<String>,
    /// The node of a cluster, where the header describes only the machine that led the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Finished,
    Timeout,
    OutOfMemory,
    Crash,
}

impl Record {
    /// What is wrong with the answer, if anything.
    pub fn fault(&self) -> Option<String> {
        let (verdict, expected) = (self.verdict, self.instance.expected);
        if is_final(verdict) && is_final(expected) && verdict != expected {
            Some(format!("wrong verdict: {verdict}, but the published one is {expected}"))
        } else if let Some(Evidence::Refused(reason)) = &self.evidence {
            Some(format!("evidence refused: {reason}"))
        } else {
            None
        }
    }

    pub fn is_solved(&self) -> bool {
        self.status == Status::Finished && is_final(self.verdict) && self.fault().is_none()
    }

    /// The verdict, or why there is none.
    pub fn outcome(&self) -> String {
        match self.status {
            Status::Finished => self.verdict.to_string(),
            Status::Timeout => "timeout".into(),
            Status::OutOfMemory => "out of memory".into(),
            Status::Crash => "crash".into(),
        }
    }
}

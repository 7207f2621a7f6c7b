use anyhow::Result;

use crate::flags::{Input, Reading, Search};
use crate::multi_property::{self, Cluster};
use crate::output::{EXIT_STATUS, Status};
use crate::session::Session;

const COVER_STATUS: &str =
    "With --cover: 0 every cover is hit, 1 one cannot be, 2 unknown or error";

/// Decide the properties of a design in BTOR2, AIGER, STS or Verilog
#[derive(clap::Args)]
#[command(after_help = format!("{EXIT_STATUS}\n{COVER_STATUS}"))]
pub struct Solve {
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    cluster: Cluster,
}

impl Solve {
    pub fn run(self) -> Result<Status> {
        solve(self.reading.input()?, &self.search, &self.cluster)
    }
}

pub fn solve(mut input: Input, search: &Search, cluster: &Cluster) -> Result<Status> {
    if cluster.is_leader() {
        return cluster.lead(&input, search);
    }
    let session = Session::new(search, &[], &input.protected())?;
    let options = session.options.clone();
    input.options.memory_limit = options.memory_limit;
    let asks_each = search.all_properties || input.options.cover && options.property.is_none();
    let design = session.watch.read("reading the model", move || input.read());
    match (design, &cluster.slurm_task) {
        (design, Some(task)) => multi_property::serve(design?, task, session),
        (Err(error), _) => session.conclude(Err(error), Status::from),
        (Ok(design), _) if asks_each => multi_property::solve_each(design, session),
        (Ok(design), _) => {
            let covers = design.asks_for_covers(&options);
            let answer = session.watch.run("solving", move |monitor| {
                design.solve(&options, monitor).map(|answer| (design.meaning(&answer), answer))
            });
            session.conclude(answer, |it| if covers { Status::of_covers([it]) } else { it.into() })
        }
    }
}

//! The cactus plot: how many instances each tool solves within a given time each.

use anyhow::Result;
use plotters::prelude::*;

use super::{SHORTEST_SECONDS, Scoreboard};

/// The palette of Okabe and Ito, which stays distinct under colour blindness.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const FONT: (&str, u32) = ("sans-serif", 18);
const PIXELS: (u32, u32) = (900, 560);

pub fn cactus(scores: &Scoreboard) -> Result<String> {
    let mut svg = String::new();
    draw(scores, SVGBackend::with_string(&mut svg, PIXELS))?;
    Ok(svg)
}

fn draw(scores: &Scoreboard, backend: SVGBackend) -> Result<()> {
    let mut curves = Vec::new();
    for tool in &scores.contenders {
        let times = scores.instances.iter().filter_map(|instance| tool.time(instance));
        let mut times: Vec<_> = times.map(|time| time.max(SHORTEST_SECONDS)).collect();
        times.sort_by(f64::total_cmp);
        curves.push((&tool.name, times));
    }
    let most = curves.iter().map(|(_, times)| times.len()).max().unwrap_or(0);
    let longest = scores.limits.timeout_seconds.max(10.0 * SHORTEST_SECONDS);

    let area = backend.into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(70)
        .build_cartesian_2d(0..most + 1, (SHORTEST_SECONDS..longest).log_scale())?;
    chart
        .configure_mesh()
        .x_desc(format!("Instances solved, of {}", scores.instances.len()))
        .y_desc("Wall seconds for each")
        .y_label_formatter(&|seconds| format!("{}", (seconds * 1e3).round() / 1e3))
        .label_style(FONT)
        .light_line_style(TRANSPARENT)
        .draw()?;
    for ((name, times), colour) in curves.into_iter().zip(COLOURS.into_iter().cycle()) {
        let stroke = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new((1..).zip(times.iter().copied()), stroke).point_size(2))?
            .label(format!("{name} ({})", times.len()))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(FONT)
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}

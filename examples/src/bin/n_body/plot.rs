//! The picture: the bodies at the end, beside the energy's drift.

use crate::physics::{Body, STEP};

const COLOURS: [&str; 2] = ["#7cc4ff", "#ffb066"];
/// The chart's edges.
const LEFT: f64 = 560.0;
const RIGHT: f64 = 970.0;
const TOP: f64 = 70.0;
const BOTTOM: f64 = 390.0;

/// `drift` has the relative change of the energy at the start and after each step.
pub fn svg(bodies: &[Body], drift: &[f64]) -> String {
    let end = (drift.len() - 1) as f64 * f64::from(STEP);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 450" font-family="sans-serif" font-size="13" fill="#c9d1e0" text-anchor="middle">
<rect width="1000" height="450" fill="#0d1220"/>
<text x="250" y="35" font-size="16">{} bodies at time {end:.1}</text>
<text x="765" y="35" font-size="16">Energy drift, in parts per million</text>
<text x="765" y="435">time</text>
<svg x="10" y="45" width="480" height="395" viewBox="-3.5 -2.9 7 5.8">
{}</svg>
{}</svg>
"##,
        bodies.len(),
        stars(bodies),
        chart(drift, end),
    )
}

fn stars(bodies: &[Body]) -> String {
    let star = |(at, body): (usize, &Body)| {
        let (x, y, colour) = (body.position.x, -body.position.y, COLOURS[at % 2]);
        format!(
            "<circle cx=\"{x:.3}\" cy=\"{y:.3}\" r=\".014\" fill=\"{colour}\" fill-opacity=\".7\"/>\n"
        )
    };
    bodies.iter().enumerate().map(star).collect()
}

fn chart(drift: &[f64], end: f64) -> String {
    let millionths = drift.iter().map(|share| share * 1e6);
    let (low, high) =
        millionths.clone().fold((0.0, 1.0), |(low, high), it| (it.min(low), it.max(high)));
    let x = |time: f64| LEFT + (RIGHT - LEFT) * time / end;
    let y = |value: f64| BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low);
    let mut text = String::new();
    for value in ticks(low, high) {
        let (left, y) = (LEFT - 8.0, y(value));
        text += &format!("<path d=\"M{LEFT} {y:.1}H{RIGHT}\" stroke=\"#2a3450\"/>");
        text += &format!(
            "<text x=\"{left}\" y=\"{y:.1}\" dy=\"4\" text-anchor=\"end\">{}</text>\n",
            value as f32
        );
    }
    for time in ticks(0.0, end) {
        text += &format!(
            "<text x=\"{:.1}\" y=\"{BOTTOM}\" dy=\"22\">{}</text>\n",
            x(time),
            time as f32
        );
    }
    let point = |(step, value)| format!("{:.1},{:.1} ", x(step as f64 * f64::from(STEP)), y(value));
    let points: String = millionths.enumerate().map(point).collect();
    text + &format!(
        "<polyline points=\"{points}\" fill=\"none\" stroke=\"#8be0a4\" stroke-width=\"1.5\"/>\n"
    )
}

/// A few round numbers from `low` to `high`.
fn ticks(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let least = (high - low) / 7.0;
    let power = 10f64.powf(least.log10().floor());
    let gap = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&gap| gap >= least);
    let gap = gap.unwrap_or(10.0 * power);
    ((low / gap).ceil() as i32..=(high / gap).floor() as i32).map(move |at| f64::from(at) * gap)
}

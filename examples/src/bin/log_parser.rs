//! Sums up a web server's log, or a made-up one of so many lines. With `rayon` for `warpway` in its
//! import, this is a rayon program.
//!
//! ```text
//! log_parser [FILE | LINES]
//! ```
//!
//! A line is `METHOD PATH STATUS MILLISECONDS`.

use warpway::prelude::*;

struct Request<'a> {
    path: &'a str,
    status: u16,
    milliseconds: u32,
}

fn parse(line: &str) -> Result<Request<'_>, &'static str> {
    let mut fields = line.split_ascii_whitespace().skip(1);
    let mut next = || fields.next().ok_or("a field is missing");
    let path = next()?;
    let status = next()?
        .parse()
        .ok()
        .filter(|code| (100..600).contains(code))
        .ok_or("the status is none of HTTP's")?;
    Ok(Request {
        path,
        status,
        milliseconds: next()?.parse().map_err(|_| "the time is no number")?,
    })
}

fn made_up(number: u64) -> String {
    let dice = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    let status = [200, 200, 200, 200, 301, 404, 503][dice as usize % 7];
    match dice % 53 {
        0 => format!("GET /page/{} {status}", dice % 90),
        _ => format!("GET /page/{} {status} {}", dice % 90, dice % 4001),
    }
}

fn main() -> std::io::Result<()> {
    let argument = std::env::args().nth(1).unwrap_or("200000".into());
    let lines: Vec<String> = match argument.parse() {
        Ok(count) => (0..count).map(made_up).collect(),
        Err(_) => std::fs::read_to_string(argument)?.lines().map(String::from).collect(),
    };

    let fault =
        lines.par_iter().enumerate().find_map_first(|(at, line)| Some((at, parse(line).err()?)));
    if let Some((at, why)) = fault {
        println!("the first bad line is line {}: {why}", at + 1);
    }
    let mut requests: Vec<_> = lines.par_iter().filter_map(|line| parse(line).ok()).collect();
    let count = |mut counts: [u32; 5], request: &Request<'_>| {
        counts[usize::from(request.status / 100 - 1)] += 1;
        counts
    };
    let add = |a: [u32; 5], b: [u32; 5]| std::array::from_fn(|class| a[class] + b[class]);
    let counts = requests.par_iter().fold(|| [0; 5], count).reduce(|| [0; 5], add);
    println!("{} of {} lines are requests; 1xx to 5xx: {counts:?}", requests.len(), lines.len());

    requests.par_sort_by_key(|request| std::cmp::Reverse(request.milliseconds));
    for request in requests.iter().take(3) {
        println!("slow: {} took {} ms", request.path, request.milliseconds);
    }
    Ok(())
}

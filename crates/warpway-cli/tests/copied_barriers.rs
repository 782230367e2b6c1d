//! Cooperative kernels in optimised Rust, in which rustc copies barriers.

mod project;

use object::{Object, ObjectSection};
use project::{Project, Run, file_names, target};

#[test]
fn the_barriers_that_rustc_copies_need_no_state_machine() {
    let project = Project::program("threaded", include_str!("fixtures/threaded.rs"), "check();");
    project.append("Cargo.toml", "[profile.dev.package.threaded]\nopt-level = 3\n");
    let dump = project.folder.join("dump");
    let mut cargo = project.cargo("run");
    cargo.env("WARPWAY_TARGETS", "cpu:baseline").env("WARPWAY_DUMP", &dump).prints();

    let meetings = |kernel: &str, stage: &str| {
        let names = file_names(&dump);
        let name = names.iter().find(|it| it.ends_with(&format!("_{kernel}.{stage}.ll")));
        let text = project.read(&format!("dump/{}", name.unwrap()));
        let calls = text.lines().filter(|it| it.contains("call "));
        calls.filter(|it| it.contains("warpway_barrier") || it.contains("wait_twice")).count()
    };
    let program = std::fs::read(target().join("debug/threaded")).unwrap();
    let file = object::File::parse(&*program).unwrap();
    let section = file.section_by_name(warpway_image::SECTION).unwrap().data().unwrap();
    for (_, bytes) in warpway_image::index(section).unwrap() {
        let image = warpway_image::Image::from_bytes(bytes).unwrap();
        let kernel = image.name.rsplit("::").next().unwrap();
        // Only the state machine can see a group come apart.
        let is_slow = format!("{:?}", image.builds[0].sites).contains("only part of the group");
        assert_eq!(is_slow, kernel == "apart", "{kernel}");
    }
    // Without copies, this would test nothing.
    assert!(meetings("plain", "0-input") > 1 && meetings("plain", "2-portable") == 1);
}

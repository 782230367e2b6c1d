//! What each key does.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::View;
use super::app::{App, Choice};
use super::listing::Place;
use super::pane::on_disk;
use crate::failure::Result;

const HELP: &str = "\
S L N       source, LLVM IR, the target's assembly
[ ]         the stage before, the stage after
D           diff against the stage before
Enter       descend into the callee, inlined or not
Backspace   return
C           callers
K T         pick a kernel, a target
V Tab       a second target beside this one, or close it; swap them
F           fault checks, stack, shared bytes, registers; or the refusals
!           the next refused instruction
/ n p       search, next, previous
d           debug information and mangled names on or off
E R         open in $EDITOR, reload
j k h l     move; also arrows, PageUp, PageDown, g and G
q           quit, or close this";

/// How far one key scrolls sideways.
const COLUMNS: usize = 16;

/// What only the owner of the terminal can do.
pub(super) enum Request {
    Quit,
    Edit(Place),
    Reload,
}

/// Where `key` takes a cursor, if it is one of those that move.
fn moved(key: KeyCode, cursor: usize, page: usize) -> Option<usize> {
    Some(match key {
        KeyCode::Down | KeyCode::Char('j') => cursor + 1,
        KeyCode::Up | KeyCode::Char('k') => cursor.saturating_sub(1),
        KeyCode::PageDown | KeyCode::Char(' ') => cursor + page,
        KeyCode::PageUp => cursor.saturating_sub(page),
        KeyCode::Home | KeyCode::Char('g') => 0,
        KeyCode::End | KeyCode::Char('G') => usize::MAX,
        _ => return None,
    })
}

impl App {
    pub(super) fn press(&mut self, key: KeyEvent) -> Result<Option<Request>> {
        self.notice.clear();
        let code = match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char('c'), true) => return Ok(Some(Request::Quit)),
            (KeyCode::Char('h'), true) => KeyCode::Backspace,
            (KeyCode::Char(_), true) => return Ok(None),
            (code, _) => code,
        };
        if self.is_typing {
            self.type_search(code);
        } else if self.menu.is_some() {
            self.press_in_menu(code)?;
        } else if let Some(row) = moved(code, self.pane.cursor, self.page) {
            self.move_to(row);
        } else {
            return self.press_in_view(code);
        }
        Ok(None)
    }

    fn type_search(&mut self, key: KeyCode) {
        self.is_typing = !matches!(key, KeyCode::Enter | KeyCode::Esc);
        match key {
            KeyCode::Char(letter) => self.search.push(letter),
            KeyCode::Backspace => drop(self.search.pop()),
            KeyCode::Enter => self.find(true),
            KeyCode::Esc => self.search.clear(),
            _ => {}
        }
    }

    fn press_in_menu(&mut self, key: KeyCode) -> Result<()> {
        let Some(mut menu) = self.menu.take() else { return Ok(()) };
        match key {
            KeyCode::Enter => {
                menu.items
                    .swap_remove(menu.cursor)
                    .1
                    .map_or(Ok(()), |choice| self.choose(choice))?;
            }
            KeyCode::Esc | KeyCode::Backspace | KeyCode::Char('q') => {}
            _ => {
                let cursor = moved(key, menu.cursor, self.page).unwrap_or(menu.cursor);
                menu.cursor = cursor.min(menu.items.len() - 1);
                self.menu = Some(menu);
            }
        }
        Ok(())
    }

    fn press_in_view(&mut self, key: KeyCode) -> Result<Option<Request>> {
        match key {
            KeyCode::Char('q') => return Ok(Some(Request::Quit)),
            KeyCode::Char('R') => return Ok(Some(Request::Reload)),
            KeyCode::Char('E') => {
                match self.pane.row().place.as_ref().or(self.anchor.place.as_ref()) {
                    Some(place) => {
                        let file = on_disk(&place.file).into();
                        return Ok(Some(Request::Edit(Place { file, line: place.line })));
                    }
                    None => self.notice = "this line has no source".into(),
                }
            }
            KeyCode::Char('S') => self.show(View::Source),
            KeyCode::Char('L') => self.show(View::Llvm),
            KeyCode::Char('N') => self.show(View::Asm),
            KeyCode::Char('F') => self.show(View::Facts),
            KeyCode::Char('[') => self.step_by(-1),
            KeyCode::Char(']') => self.step_by(1),
            KeyCode::Char('D') => {
                self.shows_diff ^= true;
                self.step_by(0);
            }
            KeyCode::Char('d') => {
                self.shows_debug ^= true;
                self.rebuild();
            }
            KeyCode::Enter => self.descend()?,
            KeyCode::Backspace => self.ascend(),
            KeyCode::Char('C') => self.offer_callers(),
            KeyCode::Char('K') => self.offer_kernels(&Vec::from_iter(0..self.kernels.len())),
            KeyCode::Char('T') => self.offer_targets("Targets", Choice::Target),
            KeyCode::Char('V') if self.versus.is_some() => self.versus = None,
            KeyCode::Char('V') => self.offer_targets("Beside it", Choice::Versus),
            KeyCode::Tab => self.swap(),
            KeyCode::Char('!') => self.next_refusal(),
            KeyCode::Char('/') => (self.search, self.is_typing) = (String::new(), true),
            KeyCode::Char(letter @ ('n' | 'p')) => self.find(letter == 'n'),
            KeyCode::Esc => self.search.clear(),
            KeyCode::Right | KeyCode::Char('l') => self.shift += COLUMNS,
            KeyCode::Left | KeyCode::Char('h') => self.shift = self.shift.saturating_sub(COLUMNS),
            KeyCode::Char('?') => self.offer_text("Keys", HELP.lines().map(String::from)),
            _ => {}
        }
        Ok(None)
    }
}

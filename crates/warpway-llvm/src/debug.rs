//! Line tables: where an instruction came from.

use std::collections::HashSet;
use std::iter::successors;

use crate::sys::{counted, llvm};
use crate::{Metadata, MetadataKind, Module, Value};

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file, as its compiler was given it.
    pub file: String,
    /// The folder that `file` is relative to.
    pub directory: String,
    /// The line, from 1; 0 if the optimiser merged several.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
}

/// One level of a call chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The function's symbol, or failing that its name in the source.
    pub function: String,
    /// The place within it.
    pub location: Option<Location>,
}

// The C API has few accessors, so the fields of a scope are read by position.
const PARENT: usize = 1;
const NAME: usize = 2;
const SYMBOL: usize = 3;

/// Until a module is verified any field can hold any node, so each step looks at the kind.
impl<'m> Metadata<'m> {
    fn if_scope(self) -> Option<Metadata<'m>> {
        use MetadataKind::{Block, BlockFile, Subprogram};
        matches!(self.kind(), Subprogram | Block | BlockFile).then_some(self)
    }

    /// The scopes that a location lies in, from the innermost out to its function.
    fn scopes(self) -> impl Iterator<Item = Metadata<'m>> {
        let first = self.linked(llvm!(LLVMDILocationGetScope(self.live())));
        successors(first.and_then(Metadata::if_scope), |scope| {
            (scope.kind() != MetadataKind::Subprogram).then(|| scope.operand(PARENT)?.if_scope())?
        })
    }

    /// A location, then each call that it was inlined through.
    fn with_callers(self) -> impl Iterator<Item = Metadata<'m>> {
        successors(Some(self), |at| {
            let caller = at.linked(llvm!(LLVMDILocationGetInlinedAt(at.live())));
            caller.filter(|it| it.kind() == MetadataKind::Location)
        })
    }

    fn location(self) -> Option<Location> {
        let file = self.linked(llvm!(LLVMDIScopeGetFile(self.scopes().next()?.live())));
        let file = file.filter(|it| it.kind() == MetadataKind::File)?.live();
        let (line, column) = self.line_and_column()?;
        Some(Location {
            file: counted(|length| llvm!(LLVMDIFileGetFilename(file, length))),
            directory: counted(|length| llvm!(LLVMDIFileGetDirectory(file, length))),
            line,
            column,
        })
    }

    fn function_name(self) -> Option<String> {
        let function = self.scopes().find(|it| it.kind() == MetadataKind::Subprogram)?;
        [SYMBOL, NAME].into_iter().find_map(|field| function.operand(field)?.as_text())
    }
}

impl Value<'_> {
    /// Where an instruction is in the source, then each call that it was inlined through.
    /// The last frame is the function that holds it now.
    pub fn frames(self) -> Vec<Frame> {
        let Some(innermost) = self.debug_location() else {
            return vec![Frame { function: self.parent().name(), location: None }];
        };
        let frame = |at: Metadata<'_>| Frame {
            function: at.function_name().unwrap_or_default(),
            location: at.location(),
        };
        innermost.with_callers().map(frame).collect()
    }

    /// Where an instruction is in the source, without the calls that it was inlined through.
    pub fn location(self) -> Option<Location> {
        self.debug_location()?.location()
    }
}

impl Module {
    /// Makes each function's symbol its name in debug information, where `wanted` accepts the
    /// symbol. `strip-nonlinetable-debuginfo` keeps only names.
    #[doc(hidden)]
    pub fn name_frames_by_symbol(&self, wanted: impl Fn(&str) -> bool) {
        let (mut places, mut scopes) = (HashSet::new(), HashSet::new());
        for innermost in self.instructions().into_iter().filter_map(Value::debug_location) {
            for at in innermost.with_callers().take_while(|&at| places.insert(at)) {
                for scope in at.scopes().take_while(|&scope| scopes.insert(scope)) {
                    if scope.kind() == MetadataKind::Subprogram
                        && let Some(symbol) = scope.operand(SYMBOL)
                        && symbol.as_text().is_some_and(|symbol| wanted(&symbol))
                    {
                        let (scope, symbol) = (scope.wrapped(), symbol.live());
                        llvm!(LLVMReplaceMDNodeOperandWith(scope, NAME as u32, symbol));
                    }
                }
            }
        }
    }
}

"""An import-linter contract on files. Its own `acyclic_siblings` would also forbid cycles between folders."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class AcyclicFiles(Contract):
    def check(self, graph, verbose):
        imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" <- ".join(check.metadata["cycle"]))

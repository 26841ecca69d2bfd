"""The trace as DICE's `.trc.xmi`."""

from pathlib import Path

from lxml import etree

from dicebridge import files
from dicebridge.rules import Trace
from dicebridge.uml.links import link_to
from dicebridge.uml.metamodel import metamodel

_XMI = "http://www.omg.org/XMI"


def write_trace(trace: Trace, path: Path, net_file: Path) -> None:
    package = metamodel().by_name["TraceSet"].package
    root = etree.Element(
        f"{{{package.uri}}}TraceSet",
        {f"{{{_XMI}}}version": "2.0"},
        {"xmi": _XMI, package.prefix: package.uri},
    )
    documents = {link.source.document for link in trace.links}
    models, net = {document: link_to(document.path, path) for document in documents}, link_to(net_file, path)
    for rule, source, target in trace.links:
        entry = etree.SubElement(root, "traces", rule=str(rule))
        etree.SubElement(entry, "fromDomainElement", href=f"{models[source.document]}#{source.id}")
        etree.SubElement(entry, "toAnalyzableElement", href=f"{net}#{target.id}")
    files.write_atomically(
        path, etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)
    )

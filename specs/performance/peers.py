"""The store beside the sizes that were recorded for its peers, over the corpora that have them."""

import csv
from statistics import geometric_mean

from harness import ROOT, leave_report, store_counts

corpora = ROOT.parent / "shared/corpora"
with (corpora / "peers.tsv").open() as table:
    peers = [row for row in csv.DictReader(table, delimiter="\t") if row["clp_bytes"] and row["ourios_bytes"]]
ours = [store_counts(corpora / peer["corpus"]) for peer in peers]
leave_report(
    "store",
    mean_bytes=geometric_mean(counts["stored_bytes"] for counts in ours),
    templates=sum(counts["templates"] for counts in ours),
    verbatim=sum(counts["verbatim"] for counts in ours),
)
leave_report("zstd", mean_bytes=geometric_mean(counts["reference_bytes"] for counts in ours))
leave_report("clp", mean_bytes=geometric_mean(int(peer["clp_bytes"]) for peer in peers))
leave_report(
    "ourios",
    mean_bytes=geometric_mean(int(peer["ourios_bytes"]) for peer in peers),
    templates=sum(int(peer["ourios_templates"]) for peer in peers),
)

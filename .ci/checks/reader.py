"""A model that never errs: it reads a prompt's JSON, and works the answer out in Python."""

import json
import re
import sys

data, question = re.search(r"<data>\n(.*)\n</data>\n\n(.*?)\n\nReply", sys.stdin.read(), re.DOTALL).groups()
records = json.loads(data)
by_id = {record["id"]: record for record in records}


def asks(pattern):
    return re.fullmatch(pattern, question)


if found := asks(r'What is the value at the path (.*) \(lists.* whose "id" is (\d+)\?'):
    answer = by_id[int(found[2])]
    for index, name in re.findall(r"\[(\d+)\]|(\w+)", found[1]):
        answer = answer[name or int(index)]
elif found := asks(r'What is (".*") in the record whose "id" is (\d+)\?'):
    answer = by_id[int(found[2])].get(json.loads(found[1]))
elif found := asks(r'List the "id" of every record whose (".*?") is (.*), as a JSON array\.'):
    field, value = map(json.loads, found.groups())
    answer = [r["id"] for r in records if r.get(field) == value and type(r.get(field)) is type(value)]
elif found := asks(r'What is the (sum|mean) of "(.*)" over all the records\?'):
    answer = sum(record[found[2]] for record in records) / (len(records) if found[1] == "mean" else 1)
elif found := asks(r'Of the records whose "id" is (\d+) and (\d+), which has the larger "(.*)"\? Give its "id"\.'):
    answer = max(int(found[1]), int(found[2]), key=lambda key: by_id[key][found[3]])
else:
    found = asks(r'List the "id" of the (\d+) records with the largest "(.*)", the largest first, as a JSON array\.')
    answer = sorted(by_id, key=lambda key: -by_id[key][found[2]])[: int(found[1])]
print(json.dumps(answer))

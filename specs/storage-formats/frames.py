"""The queries in pandas, which reads only the columns that each needs: frames.py CSV QUERY."""

import sys

import pandas


def answer(path: str, query: str) -> pandas.DataFrame:
    def read(*columns: str) -> pandas.DataFrame:
        return pandas.read_csv(path, usecols=list(columns), engine="pyarrow")

    match query:
        case "point":
            return read("id", "sample", "analyte", "value").query("id == 4242").drop(columns="id")
        case "sample":
            return read("sample", "analyte", "value").query("sample == 'S0000300'").drop(columns="sample")
        case "range":
            table = read("day", "analyte", "value")
            within = table[pandas.to_datetime(table.day).between("2024-01-02", "2024-01-03")]
            return within.groupby("analyte", as_index=False).value.mean()
        case "top":
            table = read("id", "analyte", "value").query("analyte == 'glucose'")
            return table.nlargest(10, "value", keep="first").drop(columns="analyte")
        case "filter":
            table = read("instrument", "analyte", "value").query("analyte == 'sodium' and value > 170")
            return table.groupby("instrument", as_index=False).size()
        case "group":
            return read("analyte", "value").groupby("analyte", as_index=False).value.mean()
        case "scan":
            table = read("lab", "comment")
            return table[table.comment.str.contains("haemolysed", regex=False)].groupby("lab", as_index=False).size()
    raise ValueError(f"no such query: {query}")


if __name__ == "__main__":
    answer(sys.argv[1], sys.argv[2]).to_csv(sys.stdout, index=False)

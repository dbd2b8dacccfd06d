"""Ask a labelled corpus who did what, in SQL. It takes DuckDB, and no raysrl."""

import sys

import duckdb

QUERY = """
with frames as (select unnest(frames) as frame from read_parquet(?)),
arguments as (select frame.sense, unnest(frame.arguments) as argument from frames)
select sense, argument.text as agent, count(*) as times
from arguments
where argument.role = 'ARG0' and argument.score > 0.8
group by all
order by times desc, sense, agent
limit 10
"""

print(duckdb.sql(QUERY, params=[f"{sys.argv[1]}/*.parquet"]))

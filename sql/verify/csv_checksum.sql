-- One row: the rows of an exported file, counted and summed as hashes, so that their order does not matter.
-- The first column is the id. Without one it is the row's place in the extract, which another order would change.
select
    count(*) as n_rows,
    cast(sum(hash({{ "c0" if identified else "0" }}{% for i in range(1, width) %}, cast(c{{ i }} as double){% endfor %})) as string) as checksum
from read_csv(
    [{{ paths | map("text") | join(", ") }}],
    auto_detect = false, header = true, delim = ',', quote = '"', escape = '"', nullstr = ['', 'NA'],
    columns = { {% for i in range(width) %}c{{ i }}: 'varchar', {% endfor %} }
)

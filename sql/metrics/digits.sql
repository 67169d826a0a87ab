-- One row per interval and octal digit of its time key. head: the key as far as that digit.
select *, {{ sql.shift_right("time_key - first_key", "shift") }} as head
from {{ rows }}
{{ "join %s using (%s)" % (places, within | join(", ")) if within else "cross join %s" % places }}

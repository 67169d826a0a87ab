-- One row per patient who has any of the codes that are columns. Each is named by its number.
pivot (select person, code, value from audit_entries where code in ({{ codes | join(", ") }}))
on code in ({{ codes | join(", ") }})
using max(value)
group by person

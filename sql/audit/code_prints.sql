-- One row per patient who has a code: fingerprints of their codes and values, in two halves that take the codes in turn.
select
    person as patient,
    bit_xor(case when code % 2 = 0 then print end) as even_codes,
    bit_xor(case when code % 2 = 1 then print end) as odd_codes
from (select person, code, {{ audit.entry_print("code", valued) }} as print from {{ entries }}) as printed
group by person

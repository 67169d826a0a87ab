-- One model's held-out rows.
select * from {{ predictions }} where model = {{ model }}

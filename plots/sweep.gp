quantity = "cost"; figure = COST; low = COST_LOW
do for [g = 1:groups] { eval curves }

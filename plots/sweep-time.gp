quantity = "time"; figure = TIME; low = TIME_LOW
do for [g = 1:groups] { eval curves }

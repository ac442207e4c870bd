long sum_to(long last);

OUT ?= build

$(OUT)/total: $(OUT)/main.o $(OUT)/sum.o
	$(CC) -o $@ $^

$(OUT)/%.o: %.c sum.h
	mkdir -p $(OUT)
	$(CC) -O2 -c -o $@ $<

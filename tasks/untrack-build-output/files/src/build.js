bundle();

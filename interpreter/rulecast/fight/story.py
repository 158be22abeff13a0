from rulecast.words.story import Round as Round, Story as Story, Turn as Turn, play_fight as play_fight

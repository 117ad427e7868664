package simulation

type exchange struct{ question, answer string }

// exchanges are all that is ever said in a simulated conversation.
func exchanges() []exchange {
	return []exchange{
		{"What is a frame?", "A frame is **one change** to a conversation: a new message, a few more letters of a reply, or a new status. " +
			"Each takes the next number in the conversation's log, with no holes.\n\nThis reply is arriving as about a hundred of them. " +
			"The numbers are how the gate knows, without reading a word, whether one is missing, repeated or early."},
		{"What does the gate do with each frame?", "It compares the frame's number with its cursor, the last number that it let through.\n\n" +
			"| The frame is | The gate |\n|---|---|\n| the next one | passes it |\n| at or below the cursor | drops it |\n| further ahead | drops it and backfills |\n\n" +
			"So each frame takes effect once and in order, however it was delivered."},
		{"What happens if I close the tab during a reply?", "The reply goes on. A turn belongs to the server, not to the request that started it.\n\n" +
			"When you come back, the page is rendered from the log as it stands, and its stream follows on from that very frame. " +
			"You can also open the conversation on another device halfway through a reply, and both will end with the same text."},
		{"And if the server dies?", "Every frame is committed **before** anyone sees it, so whatever you have read is already stored.\n\n" +
			"1. The dead process stops renewing its lease on the turn.\n2. Once the lease lapses, a living process ends the reply as *interrupted*.\n" +
			"3. You keep the text so far, and can continue or retry.\n\nOnly a complete reply ever looks complete."},
		{"How can you tell a slow model from a stuck one?", "By progress, not by total time. Status comes from events:\n\n" +
			"- **Thinking:** work is under way, and no answer text is flowing.\n- **Replying:** answer text arrived in the last two seconds.\n- **Waiting:** nothing is running.\n\n" +
			"A model that still produces tokens is never called stuck. One that produces none past its threshold is, until it resumes."},
		{"Who can read my conversations?", "You, and nobody else, unless a conversation is **supervised**.\n\n" +
			"Operators see the state, model, timing and cost of a private conversation, but not its title or its text. " +
			"It becomes supervised if you start it so or ask for a human. Its page then says so, and shows you who is watching now and who has looked before."},
		{"What is a backfill?", "When the gate finds a hole, it does not wait for the lost frame, which may never come. " +
			"It asks the source for every message that changed after its cursor.\n\nThose messages come **whole**, and replace what the page had. " +
			"The cursor then jumps to the head of the log, and if the lost frame turns up after all, it is dropped like any other repeat."},
		{"Does a burst of frames flood my browser?", "No. Frames are gathered for a few hundredths of a second and rendered together, so two hundred of them make **one swap**.\n\n" +
			"Finished paragraphs are sent once, and only the open end of a reply is replaced. " +
			"That render is shared too: a conversation is rendered once for all the operators who are watching it."},
	}
}
